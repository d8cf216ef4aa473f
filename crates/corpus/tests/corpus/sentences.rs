use imrad_corpus::text::korean::split;
use proptest::prelude::*;

use crate::{corpus, seeded};

#[test]
fn korean_sentences_end_where_they_should() {
    // A bar marks each end.
    let cases = [
        "비가 온다. |길이 젖는다.",
        "비가 온다.|길이 젖는다.",
        "비가 오는가? |그렇다! |정말 온다...",
        "두께는 0.5 mm이고 2020. 3. 5. 출원되었다.",
        "가. 첫째 항목이다. |나. 둘째 항목이다.",
        "상.하로 움직이는 장치. |제1항의 장치.",
        "그는 \"비가 온다.\"라고 했다. |\"우산이 없다.\" 라고 했다.",
        "다리(둘이다. 셋일 수도 있다)가 접힌다. |판은 둥글다(도 1 참조). |끝이다.",
        "E. coli와 엠. 아비움을 Fig. 2에 보인다.",
        "비가 온다 . |길이 젖는다 .",
    ];
    for case in cases {
        let line = case.replace('|', "");
        let found = Vec::from_iter(split(&line).into_iter().map(|span| &line[span]));
        assert_eq!(found, Vec::from_iter(case.split('|').map(str::trim)));
    }
}

#[test]
fn cleaning_keeps_what_has_meaning() {
    let cases = [
        ("세종(世宗, 1397년)은 한글을 만들었다.", "세종(1397년)은 한글을 만들었다."),
        ("개구부（開口部）와 덮개()를 가진 상자이다.", "개구부와 덮개를 가진 상자이다."),
        ("美 정부가 새로운 법안을 발표했다.", "美 정부가 새로운 법안을 발표했다."),
        ("这是一个完全用汉字(漢字)写成的句子。", "这是一个完全用汉字(漢字)写成的句子。"),
        ("온도는 25℃ ± 2 이고 넓이는 3 m²이다.", "온도는 25℃ ± 2 이고 넓이는 3 m²이다."),
        ("【요약】 ★ＬＥＤ™가\t켜지는  장치를 만든다.", "LED가 켜지는 장치를 만든다."),
        ("다음 식을 만족하는 화합물: [화학식 1] [이미지]", "다음 식을 만족하는 화합물:"),
        ("값은 하기 [수학식 1]에 따라 정해진다.", "값은 하기 [수학식 1]에 따라 정해진다."),
        ("The loss $L_2$ falls as prices go from $5 to $6.", "The loss falls as prices go from $5 to $6."),
        ("y = (a + b) / (c - d)", ""),
        ("열 글자인 문장들.", ""),
        ("열한 글자인 문장들.", "열한 글자인 문장들."),
    ];
    for (raw, expected) in cases {
        assert_eq!(corpus(raw).trim_end(), expected);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn sentences_cover_their_line(line in "[가다요엠.?! )\"(a1]{0,60}") {
        let line = Vec::from_iter(line.split_whitespace()).join(" ");
        let sentences = Vec::from_iter(split(&line).into_iter().map(|span| &line[span]));
        prop_assert!(sentences.iter().all(|sentence| !sentence.is_empty() && sentence.trim() == *sentence));
        prop_assert_eq!(sentences.concat().replace(' ', ""), line.replace(' ', ""));
    }

    #[test]
    fn any_text_gives_tidy_lines(text in "[가다世.  ()\\[\\]【】$_★a1\u{1100}\u{1161}\u{301}\u{3000}！\n]{0,200}") {
        let text = corpus(serde_json::json!({ "text": text }).to_string());
        for line in text.lines() {
            prop_assert!(line.chars().count() > 10 && line.trim() == line && !line.contains("  ") && !line.contains('★'), "{line:?}");
        }
    }
}
