//! Korean morphemes, by lindera with the mecab-ko dictionary.

use std::cell::RefCell;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use lindera_dictionary::builder::DictionaryBuilder;
use lindera_dictionary::dictionary::Dictionary;
use lindera_dictionary::viterbi::Lattice;
use lindera_segmenter::mode::Mode;
use lindera_segmenter::segmenter::Segmenter;
use lindera_segmenter::token::Token;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::is_hangul;

/// The one dictionary that imrad knows.
pub const DICTIONARY: &str = "mecab-ko-dic-2.1.1-20180720";
/// A little below a common noun's, so that a mined noun beats its parts.
const NOUN_COST: i32 = 2000;

/// A tokenizer's morpheme step, which its `tokenizer.json` holds as `morphemes`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub dictionary: String,
    /// The user dictionary.
    pub nouns: Vec<String>,
}

impl Step {
    pub fn new(nouns: Vec<String>) -> Self {
        Self { dictionary: DICTIONARY.into(), nouns }
    }
}

/// The name of a folder for what [`build_dictionary`] makes, which another version of lindera may not read.
pub fn folder_name() -> String {
    format!("{DICTIONARY}-lindera-{}", lindera_segmenter::get_version())
}

/// Builds the dictionary in `folder`, from a gzipped tar that holds the dictionary's own gzipped tar.
pub fn build_dictionary(package: impl Read, folder: &Path) -> Result<()> {
    let (mut package, source) = (tar::Archive::new(GzDecoder::new(package)), tempfile::tempdir_in(folder)?);
    let is_it = |entry: &tar::Entry<_>| entry.path().is_ok_and(|path| path.ends_with(format!("{DICTIONARY}.tar.gz")));
    let archive = package.entries()?.flatten().find(is_it).context("the package lacks the dictionary")?;
    tar::Archive::new(GzDecoder::new(archive)).unpack(&source)?;
    let fields = "surface left_context_id right_context_id cost part_of_speech_tag meaning presence_absence reading type \
                  first_part_of_speech last_part_of_speech expression";
    let words = |list: &'static str| Vec::from_iter(list.split(' '));
    let metadata = json!({
        "name": "ko-dic", "encoding": "UTF-8", "flexible_csv": false, "skip_invalid_cost_or_id": false,
        "default_word_cost": NOUN_COST, "default_left_context_id": 0, "default_right_context_id": 0, "default_field_value": "*",
        "dictionary_schema": { "fields": words(fields) },
        "user_dictionary_schema": { "fields": words("surface part_of_speech_tag reading") },
        // Puts the common costs together, in the cache.
        "connection_id_mapping": true,
        // The dictionary's own costs for an ending or a particle that follows a space.
        "space_penalty": { "rules": [
            { "pos": words("EC EF EP ETM ETN VCP XSA XSN XSV"), "cost": 3000 },
            { "pos": words("JC JKB JKC JKG JKO JKQ JKS JKV JX"), "cost": 6000 },
        ] },
    });
    Ok(DictionaryBuilder::new(serde_json::from_value(metadata)?)
        .build_dictionary(&source.path().join(DICTIONARY), folder)?)
}

/// Cuts text into morphemes. Threads can share one.
pub struct Morphemes(Segmenter);

impl Morphemes {
    /// `folder` is from [`build_dictionary`].
    pub fn load(folder: &Path, step: &Step) -> Result<Self> {
        ensure!(
            step.dictionary == DICTIONARY,
            "it needs the dictionary {}, and this imrad has {DICTIONARY}",
            step.dictionary
        );
        let dictionary = Dictionary::load_from_path_with_options(folder, true);
        let dictionary = dictionary
            .with_context(|| format!("cannot load the dictionary; delete {} to build it again", folder.display()))?;
        let rows = step.nouns.iter().map(|noun| {
            let last = noun
                .chars()
                .last()
                .filter(|_| noun.chars().all(is_hangul))
                .with_context(|| format!("the noun {noun:?} is not Hangul"))?;
            // A common noun's contexts. The particles that may follow depend on whether it ends in a consonant.
            let (right, closed) =
                if (last as u32 - '가' as u32).is_multiple_of(28) { (3533, 'F') } else { (3534, 'T') };
            Ok(format!("{noun},1780,{right},{NOUN_COST},NNG,*,{closed},{noun},*,*,*,*\n"))
        });
        let rows = rows.collect::<Result<String>>()?;
        let build =
            || DictionaryBuilder::new((*dictionary.metadata).clone()).build_user_dict_from_reader(rows.as_bytes());
        let nouns = (!rows.is_empty()).then(build).transpose()?;
        Ok(Self(Segmenter::try_new(Mode::Normal, dictionary, nouns)?))
    }

    pub fn cut<'a>(&'a self, line: &'a str) -> Result<Vec<Token<'a>>> {
        thread_local!(static LATTICE: RefCell<Lattice> = RefCell::default());
        Ok(LATTICE.with_borrow_mut(|lattice| self.0.segment_with_lattice(line.into(), lattice))?)
    }
}
