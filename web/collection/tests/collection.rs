//! A collection, as the page uses it.

use std::collections::BTreeMap;

use imrad_collection::{Collection, Refusal, Shelf};
use imrad_protocol::engine::{Model, Task};
use imrad_protocol::library::{Action, Export, Filter, Marks, Scope, View, Window};
use imrad_records::{Entity, Labelling, Mark, Sentence, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FILE: &str = "title,abstract,doi
Yoga at a café,We randomised 40 adults. Pain fell in randomly chosen weeks.,10.1000/a
Mice,We randomized 9 mice. Weight rose.,
Empty,,
Again,We asked 患者 about COVID-19. Mice were not harmed.,10.1000/A
";

/// Stands in for the engines: a first sentence is methods and any other results, and mice are a Thing.
fn work(collection: &mut Collection, jobs: usize) -> Vec<usize> {
    let mut next = || {
        let (job, text) = collection.claim()?;
        let points = |byte| text[..byte].chars().count();
        let sentences = Vec::from_iter(imrad_text::sentences(&text).into_iter().map(|found| Sentence {
            start: points(found.span.start),
            end: points(found.span.end),
            role: Some(if found.span.start == 0 { "methods" } else { "results" }.into()),
            text: text[found.span].into(),
            confidence: Some(0.9),
            source: Source::Model,
        }));
        let thing = |at: usize| Entity {
            start: points(at),
            end: points(at + 4),
            text: text[at..at + 4].into(),
            kind: "Thing".into(),
            confidence: 1.0,
        };
        let entities = Some(text.to_ascii_lowercase().match_indices("mice").map(|(at, _)| thing(at)).collect());
        let (labels, labelling) = match job.task {
            Task::Roles => (vec!["methods".into(), "results".into()], Labelling { sentences, ..Labelling::default() }),
            Task::Entities => (vec!["Thing".into()], Labelling { entities, ..Labelling::default() }),
        };
        collection.finish(job, Model { name: format!("{:?} model", job.task), labels }, labelling);
        Some(job.id)
    };
    std::iter::from_fn(&mut next).take(jobs).collect()
}

fn labelled(file: &str) -> Collection {
    let mut collection = Collection::default();
    collection.add("search.csv", file.as_bytes(), None).unwrap();
    work(&mut collection, usize::MAX);
    collection
}

fn view(collection: &mut Collection) -> View {
    collection.view(Window { rows: 0..10, reading: true })
}

fn ids(view: &View) -> Vec<usize> {
    view.rows.iter().map(|row| row.heading.id).collect()
}

fn search(collection: &mut Collection, query: &str) -> View {
    collection.act(Action::Filter(Filter { query: query.into(), ..Filter::default() }));
    view(collection)
}

fn hits(view: &View) -> Vec<&str> {
    let runs = view.rows.iter().flat_map(|row| {
        row.heading
            .title
            .iter()
            .chain(row.cells.iter().flat_map(|cell| &cell.passages).flat_map(|passage| &passage.runs))
    });
    runs.filter(|run| run.hit).map(|run| run.text.as_str()).collect()
}

fn export(collection: &Collection, format: Export, scope: Scope) -> String {
    let mut file = Vec::new();
    collection.export(format, scope, &mut file).unwrap();
    String::from_utf8(file).unwrap()
}

#[test]
fn a_search_finds_counts_and_highlights() {
    let mut collection = labelled(FILE);
    for (query, records, found) in [
        ("", &[0, 1, 2, 3][..], &[][..]),
        ("methods:randomi* -methods:mice", &[0], &["randomised"]),
        ("random*", &[0, 1], &["randomised", "randomly", "randomized"]),
        ("random", &[], &[]),
        ("RANDOMI*ED *ice", &[1], &["Mice", "randomized", "mice"]),
        ("Result:mice", &[3], &["Mice"]),
        ("title:mice OR cafe", &[0, 1], &["café", "Mice"]),
        ("we AND NOT meth:(mice OR adults)", &[3], &["We"]),
        ("“randomi* * adults” pain", &[0], &["randomised 40 adults", "Pain"]),
        ("\"adults pain\" OR \"adults *\"", &[], &[]),
        ("covid-19 患者", &[3], &["患者", "COVID-19"]),
        ("(\"weight ro* -", &[1], &["Weight rose"]),
        ("-we", &[2], &[]),
    ] {
        let view = search(&mut collection, query);
        assert_eq!((&ids(&view)[..], &hits(&view)[..], view.matches), (records, found, found.len()), "{query}");
    }
    for (query, problem) in
        [("outcome:pain", "no part called “outcome”"), (&"(".repeat(99), "nested"), (&"a ".repeat(2000), "limit")]
    {
        assert!(search(&mut collection, query).query_problem.unwrap().contains(problem));
    }
}

#[test]
fn every_record_is_accounted_for_and_visible_ones_come_first() {
    let mut collection = Collection::default();
    collection.add("a.csv", FILE.as_bytes(), None).unwrap();
    collection.add("b.jsonl", b"{\"abstract\": \"One.\"}\n{oops\n{\"abstract\": \"Two.\"}", None).unwrap();
    assert_eq!(collection.view(Window { rows: 3..5, reading: false }).waiting, 5);
    assert!(export(&collection, Export::Jsonl, Scope::All).contains("Not labelled yet."));
    assert_eq!(work(&mut collection, 9), [3, 4, 5, 0, 1]);
    let view = view(&mut collection);
    assert_eq!(view.tally.to_string(), "6 records read: 5 labelled, 1 with no abstract; 1 duplicate; 1 unreadable");
    assert!(view.catalogue.files[1].problems[0].starts_with("line 2"));
}

#[test]
fn a_refused_file_adds_nothing() {
    let mut collection = Collection::default();
    let table = b"title,abstract (en),abstract (fr)\nA,We ran.,On a couru.\n";
    assert!(
        matches!(collection.add("a", table, None), Err(Refusal::WhichColumn { candidates, .. }) if candidates.len() == 2)
    );
    for (bytes, cause) in [
        (&b" \n"[..], "no records"),
        (b"%PDF-1.7\n", "not text"),
        (&b"{\"abstract\": \"a\"}\n".repeat(100_001), "at most 100000"),
    ] {
        assert!(
            matches!(collection.add("a", bytes, None), Err(Refusal::Other(said)) if said.contains(cause)),
            "{cause}"
        );
    }
    assert!(!collection.has_unsaved());
    assert_eq!(collection.add("a", table, Some("abstract (en)")), Ok(()));
}

#[test]
fn a_mark_moves_on_even_where_it_hides_the_record() {
    let mut collection = labelled(FILE);
    collection.act(Action::Mark(Some(Mark::Include)));
    collection.act(Action::Filter(Filter { marks: Marks::Unmarked, ..Filter::default() }));
    collection.act(Action::Step(1));
    [Mark::Maybe, Mark::Exclude].into_iter().for_each(|mark| collection.act(Action::Mark(Some(mark))));
    let left = view(&mut collection);
    assert_eq!((ids(&left), left.marks, left.open.unwrap().heading.id), (vec![1], [1, 1, 1], 1));
    assert_eq!(export(&collection, Export::Jsonl, Scope::Shown).lines().count(), 1);
}

/// The collection that each tests/fixtures/saved-work-*.tsv holds.
fn worked_on() -> Collection {
    let mut collection = labelled(FILE);
    collection.act(Action::Mark(Some(Mark::Include)));
    collection.act(Action::Correct { id: 1, sentence: 1, role: "methods".into() });
    collection.act(Action::WantEntities(true));
    work(&mut collection, usize::MAX);
    collection
}

#[test]
fn marks_and_corrections_go_into_each_export_and_come_back() {
    let mut collection = worked_on();
    assert_eq!(ids(&search(&mut collection, "methods:weight")), [1]);
    for format in [Export::Csv, Export::Ris, Export::Jsonl] {
        let file = export(&collection, format, Scope::All);
        assert!(file.contains("Roles model and Entities model"));
        let again = search(&mut labelled(&file), "methods:weight OR yoga");
        assert_eq!((ids(&again), again.marks), (vec![0, 1], [1, 0, 0]), "{format:?}");
    }
}

#[test]
fn a_search_finds_records_that_were_not_indexed_in_idle_time() {
    let (mut collection, file) = (Collection::default(), "{\"abstract\": \"Mice ran.\"}\n".repeat(1200));
    collection.add("first", file.as_bytes(), None).unwrap();
    assert!(collection.index_more());
    assert_eq!((view(&mut collection).shown, search(&mut collection, "mice").shown), (1200, 1200));
    collection.add("second", file.as_bytes(), None).unwrap();
    assert_eq!((view(&mut collection).matches, search(&mut collection, "-ran").shown), (2400, 0));
    assert!(!collection.index_more());
}

#[test]
fn the_commonest_entities_filter() {
    let mut collection = worked_on();
    assert_eq!(view(&mut collection).commonest, [("Thing".into(), vec![("mice".into(), 2)])]);
    collection.act(Action::Filter(Filter { entity: Some(("Thing".into(), "mice".into())), ..Filter::default() }));
    assert_eq!(ids(&view(&mut collection)), [1, 3]);
}

/// Values in the order in which a browser gives them back.
type Saved = BTreeMap<(Shelf, usize), Vec<u8>>;

const FORMAT_1: &str = include_str!("../../../tests/fixtures/saved-work-1.tsv");
const FORMAT_2: &str = include_str!("../../../tests/fixtures/saved-work-2.tsv");

/// Each line has a shelf, a number and a value.
fn saved(fixture: &str) -> Saved {
    let value = |line: &str| {
        let [name, number, json] = Vec::from_iter(line.splitn(3, '\t')).try_into().unwrap();
        let shelf = Shelf::ALL.into_iter().find(|shelf| shelf.name() == name).unwrap();
        ((shelf, number.parse().unwrap()), json.into())
    };
    fixture.lines().map(value).collect()
}

fn save(collection: &mut Collection, mut saved: Saved) -> Saved {
    saved.extend(std::iter::from_fn(|| collection.take_unsaved()).map(|(shelf, number, json)| ((shelf, number), json)));
    saved
}

fn reopen(saved: &Saved) -> Collection {
    let mut collection = Collection::default();
    saved.iter().for_each(|((shelf, _), json)| collection.restore(*shelf, json).unwrap());
    collection.restored();
    collection
}

#[test]
fn saved_work_opens_whole_from_each_format() {
    let mut collection = worked_on();
    for saved in [save(&mut collection, Saved::new()), saved(FORMAT_1), saved(FORMAT_2)] {
        let mut restored = reopen(&saved);
        restored.act(Action::WantEntities(true));
        assert!(!restored.has_unsaved());
        assert_eq!(search(&mut restored, "-empty"), search(&mut collection, "-empty"));
        assert_eq!(export(&restored, Export::Csv, Scope::All), export(&collection, Export::Csv, Scope::All));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn changes_to_work_of_format_1_outlive_each_reload(changes in prop::collection::vec((0..4, 0..20usize), 1..16)) {
        let mut saved = saved(FORMAT_1);
        for (change, id) in changes {
            let mut collection = reopen(&saved);
            collection.act(Action::Select(id));
            match change {
                0 => collection.add("more.csv", FILE.as_bytes(), None).unwrap(),
                1 => drop(work(&mut collection, id)),
                2 => collection.act(Action::Correct { id, sentence: 0, role: "results".into() }),
                _ => collection.act(Action::Mark((id % 3 > 0).then_some(Mark::Exclude))),
            }
            saved = save(&mut collection, saved);
            let [before, after] = [collection, reopen(&saved)].map(|each| export(&each, Export::Jsonl, Scope::All));
            prop_assert_eq!(before, after);
        }
    }

    #[test]
    fn any_search_is_answered(query in "([-\"()*: a患é]|OR |NOT |we |title:|methods:){0,14}") {
        let view = search(&mut labelled(FILE), &query);
        prop_assert!(view.matches == 0 || !hits(&view).is_empty());
        prop_assert_eq!(view.shown, view.rows.len());
    }

    #[test]
    fn a_word_is_counted_as_often_as_it_is_there(words in prop::collection::vec("[abé]{1,2}", 1..30), gap in "[ ,/-]{1,2}", wanted in "[abe]{1,2}") {
        let mut collection = Collection::default();
        collection.add("a", format!("{{\"abstract\": \"{}\"}}", words.join(&gap)).as_bytes(), None).unwrap();
        let (view, expected) = (search(&mut collection, &wanted), Vec::from_iter(words.iter().filter(|word| word.replace('é', "e") == wanted)));
        prop_assert_eq!(view.matches, expected.len());
        prop_assert_eq!(hits(&view), expected);
    }
}
