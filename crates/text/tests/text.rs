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
fn a_section_keeps_a_statement_in_the_words_of_a_heading() {
    for statement in
        ["Cohort study.", "Case-control study.", "Case report and review of the literature.", "Experimental study."]
    {
        let said = format!("m:{statement}");
        for text in [
            "OBJECTIVE: To see. DESIGN: {} RESULTS: It worked.",
            "Objective. To see. Study Design. {} Results. It worked.",
            "Objective - To see. Design - {} Results - It worked.",
            "Objective To see. Design {} Results It worked.",
            "OBJECTIVE To see. DESIGN {} RESULTS It worked.",
            "Objective\nTo see.\nDesign\n{}\nResults\nIt worked.",
        ] {
            assert_eq!(outline(&text.replace("{}", statement)), ["o:To see.", &said, "r:It worked."], "{text}");
        }
        assert_eq!(outline(&format!("Aim: To see. Design: {statement}")), ["o:To see.", &said]);
        assert_eq!(
            outline(&format!("Aim: To see. Design: {statement} Ten came.")),
            ["o:To see.", &said, "m:Ten came."]
        );
        assert_eq!(outline(&format!("To see. {statement} Ten came.")), [":To see.", &said[1..], ":Ten came."]);
    }
    let unstopped = "Aim\nTo see.\nDesign\nCohort study\nSetting\nGeneral population\nResults\nIt worked.";
    assert_eq!(outline(unstopped), ["o:To see.", "m:Cohort study", "m:General population", "r:It worked."]);
    assert_eq!(outline("Aim: To see.\nDesign: Case report\nResults: None."), ["o:To see.", "m:Case report", "r:None."]);
    let nested = "Summary. Background. It hurts. Methods: Design: A trial. Results\nMain findings\nIt worked.";
    assert_eq!(outline(nested), ["b:It hurts.", "m:A trial.", "r:It worked."]);
}

#[test]
fn a_sentence_that_opens_like_a_heading_stays_whole() {
    for text in [
        "It varied.|The case of A. orrini differs.",
        "Patients in the IV arm were older.|The application of a CT rule cut harm.",
        "The population ICC was high.|Results of our CT review agree.",
        "We ran a trial.|Outcomes 6 months later were alike.",
        "We ran a trial.|The findings and recommendations of the WHO hold.",
    ] {
        let expected = Vec::from_iter(text.split('|').map(|sentence| format!(":{sentence}")));
        assert_eq!(outline(&text.replace('|', " ")), expected);
    }
    for [aim, method, result] in [
        ["To review 20 cases.", "A 12-week trial.", "Overall 20 came."],
        ["To see.", "Patients 65 or older came.", "Of the 20, half left."],
    ] {
        let expected = [format!("o:{aim}"), format!("m:{method}"), format!("r:{result}")];
        assert_eq!(outline(&format!("Objective {aim} Methods {method} Results {result}")), expected);
        assert_eq!(
            outline(&format!("AIMS OF THE STUDY {aim} PATIENTS AND METHODS {method} RESULTS {result}")),
            expected
        );
    }
    let among_results = outline("Aim To see. Results Few came. Patients 65 or older left.");
    assert_eq!(among_results, ["o:To see.", "r:Few came.", "r:Patients 65 or older left."]);
    let discussed = "Results. It worked. Conclusions. Use it. Implications for practice are discussed. That is all.";
    assert_eq!(outline(discussed)[2], "c:Implications for practice are discussed.");
}

fn assert_whole_among_run_in_headings(sentence: &str) {
    let said = |role| format!("{role}:{sentence}");
    for template in
        ["Background|{}|Methods|We did. {}|Conclusions|{}", "BACKGROUND|{}|METHODS|We did. {}|CONCLUSIONS|{}"]
    {
        for gap in [" ", ""] {
            let text = template.replace('|', gap).replace("{}", sentence);
            assert_eq!(outline(&text), [said('b'), "m:We did.".into(), said('m'), said('c')], "{text}");
        }
    }
}

#[test]
fn a_heading_with_no_punctuation_takes_no_word_from_a_sentence() {
    [
        "Type 2 diabetes is common.",
        "Treatment A was a pill.",
        "Cohorts 2 and 3 rested.",
        "Case 2 was a man.",
        "Aim 1 was dropped.",
        "The Home Monitoring scheme ran.",
        "General Practitioners saw them.",
        "In Study 1, ten came.",
        "Patients 65 or older came.",
        "Participants 6 to 17 years old came.",
        "Secondary outcomes 5 years later were alike.",
    ]
    .into_iter()
    .for_each(assert_whole_among_run_in_headings);
    assert_eq!(
        outline("Background Data It hurts. Aims Of The Study To see. Patients 65 adults. Case A man came."),
        ["b:It hurts.", "o:To see.", "m:65 adults.", "m:A man came."]
    );
}

#[test]
fn a_heading_with_no_punctuation_may_stand_before_any_start_of_a_sentence() {
    ["(1) Ten came.", "“Orrin” is a game.", "[18F]FDG was given.", "β-Blockers help.", "183 came.", "Seven took 24 h."]
        .into_iter()
        .for_each(assert_whole_among_run_in_headings);
    assert_eq!(outline("Aim p53 was sought. Results mRNA fell."), ["o:p53 was sought.", "r:mRNA fell."]);
    assert_eq!(outline("AIMSTo see.METHODSeven came.RESULTSCT won."), ["o:To see.", "m:Seven came.", "r:CT won."]);
    let text = "Methods (n = 3) differed. Results [4] agree.";
    assert_eq!(outline(text), [":Methods (n = 3) differed.", ":Results [4] agree."]);
}

#[test]
fn wrapping_a_line_makes_no_heading() {
    for sentence in [
        "Patients\n(n = 30) came.",
        "Control\nGPs gave care.",
        "Subjects\n40 years or older came.",
        "It is listed (ClinicalTrials.gov\nIdentifier: NCT01).",
    ] {
        let text = format!("AIM: To see. METHODS: We did. {sentence} RESULTS: None.");
        assert_eq!(outline(&text), ["o:To see.", "m:We did.", &format!("m:{sentence}"), "r:None."]);
    }
    assert_eq!(outline("Aim\nTo see. Design\nA trial. Results\n(1) None."), ["o:To see.", "m:A trial.", "r:(1) None."]);
}

#[test]
fn a_heading_in_brackets_ends_a_sentence() {
    assert_eq!(outline("[Methods] It took 24 h. [Results] None."), ["m:It took 24 h.", "r:None."]);
}

#[test]
fn a_section_may_lack_its_last_full_stop() {
    let text =
        "Aim: To see Materials and methods: Two wards Main Results: Pain fell (P Value: 0.01) Conclusion: Use it";
    assert_eq!(outline(text), ["o:To see", "m:Two wards", "r:Pain fell (P Value: 0.01)", "c:Use it"]);
    assert_eq!(
        outline("Aim: To see. Methods: We used Numerical Methods: A and B."),
        ["o:To see.", "m:We used Numerical Methods: A and B."]
    );
    assert_eq!(outline("We read Mixed Methods: A Guide."), [":We read Mixed Methods: A Guide."]);
}

#[test]
fn a_publishers_notice_ends_a_section() {
    for notice in
        ["© 2020 Orrin Press.", "Copyright © 2020 Orrin Press.", "(C) 2020 Orrin Press.", "Published by Orrin."]
    {
        let outline =
            outline(&format!("Aim: To see. Conclusion: Use it. {notice} All rights reserved. Funding: None."));
        assert_eq!(outline, ["o:To see.", "c:Use it.", &format!(":{notice}"), ":All rights reserved.", "x:None."]);
    }
    assert_eq!(outline("Aim: To see. Conclusion: Use Orrin© daily."), ["o:To see.", "c:Use Orrin© daily."]);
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
    for unit in [
        ".",
        "a.",
        "(",
        "A ",
        "A. ",
        " ",
        "\n",
        "*",
        "Methods: ",
        "Methods\na",
        "MethodsA.",
        "A. Methods\n",
        "1.",
        ". [1",
        "a.\n\n\n",
    ] {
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

/// For each role: its headings, and first and second sentences that open like headings.
const SECTIONS: [(char, [&str; 3]); 4] = [
    (
        'o',
        [
            "Aim|Objectives|Purpose of the study",
            "To review 20 cases.|The aim was to see.",
            "|Patients in the UK matter.",
        ],
    ),
    (
        'm',
        [
            "Methods|Study design|Materials and Methods",
            "Cohort study.|A 12-week trial.|Patients 65 or older came.|Case report.",
            "|Patients 65 or older rested.|Participants in the IV arm rested.|The population ICC was set.",
        ],
    ),
    (
        'r',
        [
            "Results|Main findings",
            "Overall 20 came.|Of the 20, half left.|The CT rate fell.|Patients 65 or older left.",
            "|Patients 65 or older fell.|Results of our CT review agree.",
        ],
    ),
    ('c', ["Conclusion|Interpretation", "The CT rule works.|This RCT helps.", "|Implications for care are discussed."]),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn splitting_loses_nothing(text in pasted_text()) {
        let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}', "");
        prop_assert_eq!(visible(&split_texts(&text).concat()), visible(&text));
    }

    #[test]
    fn any_style_of_heading_gives_the_same_sentences(
        style in prop::sample::select(&["{}: ", "{}. ", "{} ", "\n{}\n", "[{}] ", "**{}** ", "{} – ", "{} - ", "{}"]),
        capitals: bool,
        picks: [[prop::sample::Index; 3]; 4],
    ) {
        let (mut text, mut expected) = (String::new(), Vec::new());
        for ((role, pools), picks) in SECTIONS.iter().zip(picks) {
            let [heading, first, second] = [0, 1, 2].map(|at| *picks[at].get(&Vec::from_iter(pools[at].split('|'))));
            text += &style.replace("{}", &if capitals { heading.to_uppercase() } else { heading.into() });
            for sentence in [first, second].into_iter().filter(|sentence| !sentence.is_empty()) {
                text += &format!("{sentence} ");
                expected.push(format!("{role}:{sentence}"));
            }
        }
        prop_assert_eq!(outline(&text), expected, "{}", text);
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
