use std::assert_matches;

use imrad_text::language::{self, Mismatch};
use imrad_text::{Role, clean, sentences, split};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn split_texts(text: &str) -> Vec<&str> {
    split(text).into_iter().map(|span| &text[span]).collect()
}

/// Each sentence after the first letters of the roles that headings allow it, as in `mr:We did.`
fn outline(text: &str) -> Vec<String> {
    let describe = |sentence: imrad_text::Sentence| {
        let roles = Role::ALL.into_iter().zip("bomrcx".chars()).filter(|(role, _)| sentence.roles.contains(*role));
        format!("{}:{}", roles.map(|(_, letter)| letter).collect::<String>(), &text[sentence.span])
    };
    sentences(text).into_iter().map(describe).collect()
}

#[test]
fn the_shared_cases_split_as_expected() {
    #[derive(serde::Deserialize)]
    struct Case {
        name: String,
        text: String,
        sentences: Vec<String>,
    }
    for line in include_str!("fixtures/sentences.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        assert_eq!(split_texts(&case.text), case.sentences, "{}", case.name);
        let ungoverned: Vec<String> = case.sentences.iter().map(|sentence| format!(":{sentence}")).collect();
        assert_eq!(outline(&case.text), ungoverned, "{}", case.name);
    }
}

#[test]
fn sentences_end_at_the_bars() {
    for case in [
        "Rats got 2 mg i.v. twice a day.| Others got saline i.p.| Weight was logged.",
        "The trial ran in the U.K.| The drug came from Halden Inc. in bulk.",
        "We compared groups A and B.| Mortality was equal.",
        "It was described by J. Orrin and Mary K. Tessandier.| Few followed.",
        "Latency fell by 40 ms.| Accuracy rose.| Scans used MR.| Nobody moved.",
        "Sessions took 45 min.| Twelve were held.| Cells released NO.| Flow rose.",
        "Falls are common after stroke.3,4| Few trials exist.¹²| We ran one. [7]| It worked.",
        "We had two aims: 1. To count falls; 2. To date them.| Both were met.",
        "The ratio was 1:1.| Groups were alike.| The count was 12.| Nobody left.",
        "Doses differed (see Tab. 2. Values are means) between arms.| None was toxic.",
        "The gap was small (P = 0. 04).| It closed.",
        "Risk rose with H. Pylori infection.| Vitamin C.| 40 took it.",
        "we asked ten people.| most said yes, e.g. the nurses.| two left.",
        "Is it safe?| We think so!| Time will tell…| Or not.",
        "The effect was seen in the\n\nsecond year only.",
        "A title with no stop|\n\nThe abstract follows.",
        "We found:|\n• Less pain|\n• More sleep",
        "The code uses Node.js and a DataFrame.apply(f) call.| It is free.",
        "The rate was 12%.|We saw no harm.",
        "We took notes.,| Ten came from St. Orrin, N.Y., USA and Orrin et al., Part 2.",
        "Pain was recorded.| the nurses were blinded, as were the resp. doctors.",
        "结果很好。|我们继续。",
        "\u{feff}|One.| Two.",
    ] {
        let expected: Vec<&str> = case.split('|').map(str::trim).filter(|part| *part != "\u{feff}").collect();
        assert_eq!(split_texts(&case.replace('|', "")), expected);
    }
}

#[test]
fn headings_are_left_out_and_decide_roles() {
    let expected = ["o:To test it.", "m:We did.", "m:Twice.", "r:It worked."];
    for text in [
        "OBJECTIVE: To test it. METHODS: We did. Twice. RESULTS: It worked.",
        "Aim of the study : To test it. Materials & Methods: We did. Twice. Main results: It worked.",
        "Purpose. To test it. Main outcome measures. We did. Twice. Results. It worked.",
        "Abstract\r\n\r\nObjectives\r\nTo test it.\r\n\r\nMethods\r\nWe did. Twice.\r\n\r\nFindings\r\nIt worked.",
        "OBJECTIVE To test it. DESIGN, SETTING, AND PARTICIPANTS We did. Twice. RESULTS It worked.",
        "Objective To test it. Methods We did. Twice. Results It worked.",
        "ObjectiveTo test it.MethodsWe did. Twice.ResultsIt worked.",
        "OBJECTIVE:To test it.METHODS:We did. Twice.RESULTS:It worked.",
        "Objective—To test it. Methods - We did. Twice. Results – It worked.",
        "**Objective:** To test it.\n**Methods** We did. Twice.\n## Results\nIt worked.",
        "[Purpose] To test it. [Subjects and Methods] We did. Twice. [Results] It worked.",
        "objective: To test it. methods: We did. Twice. results: It worked.",
        "Summary\nObjective(s): To test it. Patients and\nmethods: We did. Twice. Key ﬁndings: It worked.",
    ] {
        assert_eq!(outline(text), expected, "{text}");
    }
}

#[test]
fn headings_govern_only_what_they_should() {
    let cases: [(&str, &[&str]); 10] = [
        ("We ran a trial. Primary outcome: death. Few died.", &[":We ran a trial.", ":death.", ":Few died."]),
        (
            "We ran it. Inclusion criteria: Adults. Primary outcome: Death. Few died.",
            &[":We ran it.", ":Adults.", ":Death.", ":Few died."],
        ),
        ("Abstract: Pain is common. Conclusion: Treat it.", &[":Pain is common.", ":Treat it."]),
        ("A title\nMethods\nWe did.\nResults\nIt worked.", &[":A title", "m:We did.", "r:It worked."]),
        ("SETTING: Two wards RESULTS: It worked.", &["m:Two wards", "r:It worked."]),
        (
            "METHODS: We did. RESULTS: All came. Primary outcome: Few died. FUNDING: None.",
            &["m:We did.", "r:All came.", "r:Few died.", "x:None."],
        ),
        ("AIM: To see. TASTING NOTES: Oaky. RESULTS: Good.", &["o:To see.", ":Oaky.", "r:Good."]),
        ("Background and aims: Why? Methods and results: So.", &["bo:Why?", "mr:So."]),
        ("Patients 65 or older came. Results were good.", &[":Patients 65 or older came.", ":Results were good."]),
        (
            "It hurts.\nPatients\nwere seen by two\nmethods: A and B.",
            &[":It hurts.", ":Patients\nwere seen by two\nmethods: A and B."],
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(outline(text), expected, "{text}");
    }
}

#[test]
fn cleaning_restores_words() {
    for (pasted, expected) in [
        ("more wheez-\ning in\r\nthe  e\u{fb03}cacy arm", "more wheezing in the efficacy arm"),
        ("a double-\nblind COVID-\n19 out-of-\nhours trial", "a double-blind COVID-19 out-of-hours trial"),
        ("ran\u{ad}dom\u{ad}\nised, pre- and post-test", "randomised, pre- and post-test"),
        ("10\u{a0}mg -\nor less", "10 mg - or less"),
    ] {
        assert_eq!(clean(pasted), expected);
    }
}

#[test]
fn only_plainly_foreign_text_is_refused() {
    for english in
        ["Pain fell.", "Results", "Randomised controlled trial.", "IL-6, TNF-α, CRP: no significant change (p>0.05)."]
    {
        assert_eq!(language::check(english, Some("eng")), Ok(()), "{english}");
    }
    for foreign in [
        "Wir untersuchten, ob tägliches Gehen den Blutdruck älterer Menschen senkt. Die Werte sanken deutlich.",
        "El objetivo fue evaluar si caminar a diario reduce la presión arterial. Los valores bajaron en ambos grupos.",
        "Nous avons évalué l'effet de la marche sur la pression artérielle des personnes âgées.",
        "매일 걷기가 노인의 혈압을 낮추는지 조사하였다.",
        "我们研究了每日步行是否能降低血压。",
        "Мы изучили влияние ходьбы на давление.",
    ] {
        assert_matches!(language::check(foreign, Some("eng")), Err(Mismatch::Language { .. }), "{foreign}");
        assert_eq!(language::check(foreign, None), Ok(()));
    }
    assert_eq!(language::check(" 12.5 % … ", None), Err(Mismatch::NoWords));
}

/// Each of these would take minutes if some step were quadratic.
#[test]
fn long_repetitive_text_is_covered() {
    for unit in [".", "a.", "(", "A ", "A. ", " ", "\n", "*", "Methods: ", "Methods\na", "1.", ". [1", "a.\n\n\n"] {
        let text = format!("Start {} end", unit.repeat(200_000 / unit.len()));
        assert_eq!(sentences(&text).last().unwrap().span.end, text.len(), "{unit:?}");
    }
}

fn pasted_text() -> impl Strategy<Value = String> {
    let pieces =
        "METHODS:|Results|Aim.|.|. |?| |\n|\r\n|\u{a0}|(|)|[3]|et al.|E.|é|e\u{301}|😀|ﬁ|-|**|1|word|The|。|“|”|•|—";
    let piece =
        prop_oneof![4 => prop::sample::select(Vec::from_iter(pieces.split('|').map(String::from))), 1 => ".{0,3}"];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn splitting_loses_nothing(text in pasted_text()) {
        let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}', "");
        prop_assert_eq!(visible(&split_texts(&text).concat()), visible(&text));
    }

    #[test]
    fn sentences_are_trimmed_and_in_order(text in pasted_text()) {
        let mut end = 0;
        for sentence in sentences(&text) {
            let words = &text[sentence.span.clone()];
            prop_assert!(sentence.span.start >= end && !words.is_empty() && words == words.trim());
            prop_assert!(!clean(words).contains(['\n', 'ﬁ']));
            end = sentence.span.end;
        }
    }
}
