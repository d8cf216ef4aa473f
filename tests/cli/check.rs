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
    let output = desk.run("check train.txt dev.txt test.txt", "");
    let said = String::from_utf8(output.stdout).unwrap();
    for finding in [
        "error: dev.txt:2: a sentence is empty",
        "warning: dev.txt:3: a very long sentence, of 1499 characters",
        "warning: dev.txt:3: the first file lacks the label \"result\"",
        "error: dev.txt:6: this abstract is also at train.txt:9",
        "error: in test.txt: line 2: expected a label",
    ] {
        assert!(said.contains(finding), "{finding} is not in {said}");
    }
    assert_eq!(output.status.code(), Some(1));
}
