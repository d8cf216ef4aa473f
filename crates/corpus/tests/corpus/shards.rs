use std::fs;
use std::path::Path;

use imrad_corpus::prune::prune;
use imrad_corpus::shards::{Packing, Shards, pack};
use imrad_corpus::vocabulary::{Method, Words};
use imrad_model::Tokenizer;
use tempfile::TempDir;

const TOKENIZER: &str = include_str!("../../../../tests/fixtures/tiny-electra/tokenizer.json");
const CORPUS: &str = "we randomised the nurses.\npain fell.\n\n\nthe aim was common.\n";

fn with_corpus(text: &str) -> (TempDir, [std::path::PathBuf; 1]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("corpus.txt"), text).unwrap();
    let files = [folder.path().join("corpus.txt")];
    (folder, files)
}

fn packed(json: &str, text: &str) -> TempDir {
    let ((folder, files), tokenizer) = (with_corpus(text), Tokenizer::new(json).unwrap());
    pack(&files, Packing { tokenizer: &tokenizer, json, length: 9, shard_bytes: 40 }, folder.path(), |_| ()).unwrap();
    folder
}

fn records(folder: &Path) -> Vec<Vec<u32>> {
    let shards = Shards::open(folder).unwrap();
    (0..shards.index.records).map(|number| shards.record(number)).collect()
}

fn ids(tokenizer: &Tokenizer, text: &str) -> Vec<u32> {
    tokenizer.encode(text).unwrap().iter().map(|token| token.id).collect()
}

#[test]
fn records_hold_every_token_in_order_whatever_the_size_of_an_id() {
    for json in [TOKENIZER, &TOKENIZER.replace("\"measured\":", "\"pain\":70000,\"measured\":")] {
        let (tokenizer, text) = (Tokenizer::new(json).unwrap(), CORPUS.repeat(3));
        let records = records(packed(json, &text).path());
        assert!(records.iter().all(|record| record[0] == tokenizer.opener && record.ends_with(&[tokenizer.separator])));
        assert!(records.len() > 4 && records[..records.len() - 1].iter().all(|record| record.len() == 9));
        let mut words = records.concat();
        words.retain(|id| ![tokenizer.opener, tokenizer.separator].contains(id));
        assert_eq!(words, ids(&tokenizer, &text));
    }
    assert_eq!(records(packed(TOKENIZER, "we\n\n\nwe\nwe").path())[0].iter().filter(|&&id| id == 3).count(), 2);
}

#[test]
fn the_shards_of_the_first_format_open() {
    let (tokenizer, records) =
        (Tokenizer::new(TOKENIZER).unwrap(), records("../../tests/fixtures/formats/shards-1".as_ref()));
    assert!(records[0][1..].starts_with(&ids(&tokenizer, "Back pain is common in nurses.")));
    assert_eq!(records.concat().len(), 467);
}

#[test]
fn damage_and_newer_formats_are_named() {
    type Change = fn(Vec<u8>) -> Vec<u8>;
    let cases: [(&str, Change, &str); 4] = [
        ("00001.tokens", |bytes| [&[9], &bytes[1..]].concat(), "00001.tokens is damaged"),
        ("00000.tokens", |bytes| bytes[2..].into(), "00000.tokens is damaged"),
        ("tokenizer.json", |bytes| [&bytes[..], b" "].concat(), "tokenizer.json is damaged"),
        ("shards.json", |_| b"{\"format_version\": 2}".into(), "update imrad"),
    ];
    for (file, change, message) in cases {
        let folder = packed(TOKENIZER, CORPUS);
        let path = folder.path().join(file);
        fs::write(&path, change(fs::read(&path).unwrap())).unwrap();
        let error = format!("{:#}", Shards::open(folder.path()).err().unwrap());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_vocabulary_is_the_same_each_time_and_is_measured_on_unseen_lines() {
    let line = |number| if number % 20 == 19 { "Café ж pain fell\n" } else { "Café pain fell, sleep rose.\n" };
    let (_folder, files) = with_corpus(&String::from_iter((0..100).map(line)));
    let learn = |size| Words::count(&files, Method::WordPiece { cased: false }).unwrap().learn(size);
    let (small, large) = (learn(36).unwrap(), learn(500).unwrap());
    assert_eq!((small.size, &small.tokenizer), (36, &learn(36).unwrap().tokenizer));
    assert_eq!([large.tokens_per_word, large.unknown_rate], [1.0, 0.25]);
    assert!(small.tokens_per_word > 1.5 && large.tokenizer["model"]["vocab"]["café"].is_u64());
    assert!(learn(10).err().unwrap().to_string().contains("too small"));
}

#[test]
fn pruning_keeps_the_used_pieces_and_spells_the_others() {
    let ((_folder, files), old) = (with_corpus("we randomised, we measured"), Tokenizer::new(TOKENIZER).unwrap());
    let (json, kept) = prune(TOKENIZER, &old, &files, 86).unwrap();
    let new = Tokenizer::new(&json).unwrap();
    let as_old = |text| Vec::from_iter(ids(&new, text).iter().map(|&id| kept[id as usize] as u32));
    assert_eq!((kept.len(), as_old("we randomised z")), (86, ids(&old, "we randomised z")));
    assert_eq!([ids(&old, "common").len(), ids(&new, "common").len()], [1, 6]);
}
