use crate::Desk;

const DATA: &str = include_str!("../fixtures/labelled.txt");

#[test]
fn clean_data_gets_its_counts() {
    let desk = Desk::new();
    desk.write("train.txt", DATA);
    let said = desk.ok("check train.txt", "");
    assert!(said.starts_with("train.txt: 6 abstracts, 27 sentences\n         4   14.8%  background\n"), "{said}");
    assert_eq!(said.lines().count(), 6);
}

#[test]
fn each_problem_has_its_file_and_line() {
    let desk = Desk::new();
    desk.write("train.txt", DATA);
    let copy = DATA.split("\n\n").nth(1).unwrap().replace("31", "@").replace('.', " .");
    desk.write("dev.txt", format!("###a\nMETHODS\t\nRESULT\t{}\n\n{copy}", "long ".repeat(300)));
    desk.write("test.txt", "###b\nMETHODS We did.\n");
    let said = findings(&desk, "check train.txt dev.txt test.txt");
    for finding in [
        "error: dev.txt:2: a sentence is empty",
        "warning: dev.txt:3: a very long sentence, of 1499 characters",
        "warning: dev.txt:3: the first file lacks the label \"result\"",
        "error: dev.txt:6: this abstract is also at train.txt:9",
        "error: in test.txt: line 2: expected a label",
    ] {
        assert!(said.contains(finding), "{finding} is not in {said}");
    }
}

/// What a check that finds errors says.
fn findings(desk: &Desk, arguments: &str) -> String {
    let output = desk.run(arguments, "");
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_document_in_two_files_is_found_but_not_one_with_another_number() {
    let desk = Desk::new();
    desk.write("train.csv", "title,desk\nShares rise 2%,money\nShares rise 3%,money\nA late goal,sport\n");
    desk.write("dev.csv", "title,desk\nA late goal!,sport\nShares rise 4%,markets\n");
    assert!(findings(&desk, "check --task classes train.csv").contains("name the text's with --set text_columns"));
    assert_eq!(
        findings(&desk, "check --task classes --set class_column=desk --set text_columns=title train.csv dev.csv"),
        "train.csv: 3 documents\n         2   66.7%  money\n         1   33.3%  sport\n\
         dev.csv: 2 documents\n         1   50.0%  markets\n         1   50.0%  sport\n\
         warning: dev.csv:\"Shares rise 4%\": the first file lacks the label \"markets\"\n\
         error: dev.csv:\"A late goal!\": this document is also at train.csv:\"A late goal\"\n"
    );
}

#[test]
fn questions_may_share_a_context_only_within_a_file() {
    let desk = Desk::new();
    let line = |question: &str, answers: &str| {
        format!(r#"{{"context": "Sixty nurses took part.", "question": "{question}", "answers": [{answers}]}}"#)
    };
    desk.write("train.jsonl", [line("Who?", r#"{"text": "nurses"}"#), line("Where?", "")].join("\n"));
    desk.write("dev.jsonl", line("How many?", r#"{"text": "Sixty"}"#));
    assert_eq!(
        desk.ok("check --task answers train.jsonl", ""),
        "train.jsonl: 1 contexts, 2 questions\n         1   50.0%  answered\n         1   50.0%  unanswered\n"
    );
    let said = findings(&desk, "check --task answers train.jsonl dev.jsonl");
    assert!(said.contains("error: dev.jsonl:\"Sixty nurses took part.\": this context is also at train"), "{said}");
    desk.fails("check --task pretrain train.jsonl", "pre-training has none");
}
