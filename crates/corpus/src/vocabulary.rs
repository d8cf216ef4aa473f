//! Learns a vocabulary from a corpus, and measures it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ahash::AHashMap;
use anyhow::{Context, Result, anyhow, ensure};
use compact_str::CompactString;
use serde_json::{Value, json};
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::models::unigram::{Unigram, UnigramTrainer};
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{
    AddedToken, Model, ModelWrapper, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer,
};

use crate::chunks::chunks;
use crate::morphemes::{Morphemes, Step};
use crate::tokenizer::each_morpheme;
use crate::{nouns, ordered};

/// The first pieces of every vocabulary.
pub const SPECIAL: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
const UNKNOWN: u32 = 1;
/// A larger corpus is sampled evenly, so that memory does not grow with it.
const SAMPLE_BYTES: u64 = 256 << 20;
/// One line in this many is kept out of learning, to measure on.
const HELD_OUT: usize = 20;
/// The share of a text's characters that get pieces, as in SentencePiece.
const COVERAGE: f64 = 0.9995;
/// A longer word is unknown, as in BERT.
const LONGEST_WORD: usize = 100;

pub(crate) type Counts = AHashMap<CompactString, u64>;

#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// BERT's, for any language that has spaces.
    WordPiece { cased: bool },
    /// Morphemes, then WordPiece.
    Mwp { dictionary: &'a Path },
    /// Morphemes, with the nouns that the corpus has at least `fewest` times, then SentencePiece's unigram model.
    Msp { dictionary: &'a Path, fewest: u64 },
}

/// The words or morphemes of a corpus, from which vocabularies of any size can be learnt.
pub struct Words {
    learnt_from: Counts,
    measured_on: Counts,
    /// The words between spaces in the text that `measured_on` is from.
    spaced_words: u64,
    /// A `tokenizer.json` without its model.
    pipeline: Value,
    unigram: bool,
    pub mined_nouns: usize,
}

pub struct Learnt {
    /// A `tokenizer.json`.
    pub tokenizer: Value,
    pub size: usize,
    pub tokens_per_word: f64,
    /// The share of tokens that are `[UNK]`.
    pub unknown_rate: f64,
}

impl Words {
    pub fn count(corpus: &[PathBuf], method: Method) -> Result<Self> {
        let (dictionary, nouns) = match method {
            Method::WordPiece { cased } => return Self::of_bert(corpus, cased),
            Method::Mwp { dictionary } => (dictionary, None),
            Method::Msp { dictionary, fewest } => {
                let plain = Morphemes::load(dictionary, &Step::new(Vec::new()))?;
                let ([found, _], _) = tally(corpus, |line, counts| nouns::count(line, &plain, counts))?;
                (dictionary, Some(nouns::choose(found, fewest)))
            }
        };
        let (unigram, step) = (nouns.is_some(), Step::new(nouns.unwrap_or_default()));
        let morphemes = Morphemes::load(dictionary, &step)?;
        let ([learnt_from, measured_on], spaced_words) = tally(corpus, |line, counts| {
            each_morpheme(line, &morphemes, |morpheme, _| {
                *counts.entry(morpheme.into()).or_default() += 1;
                Ok(())
            })
        })?;
        let pipeline = json!({ "normalizer": { "type": "NFKC" }, "pre_tokenizer": { "type": "WhitespaceSplit" }, "morphemes": step });
        Ok(Self { learnt_from, measured_on, spaced_words, pipeline, unigram, mined_nouns: step.nouns.len() })
    }

    fn of_bert(corpus: &[PathBuf], cased: bool) -> Result<Self> {
        let (tables, spaced_words) = tally(corpus, |line, counts| {
            line.split_whitespace().for_each(|word| *counts.entry(word.into()).or_default() += 1);
            Ok(())
        })?;
        // Stripping accents would take Hangul apart, and change words in most languages but English.
        let normalizer = BertNormalizer::new(true, true, Some(false), !cased);
        let [learnt_from, measured_on] = tables.map(|spaced| {
            let mut counts = Counts::new();
            for (word, count) in spaced {
                let mut parts = PreTokenizedString::from(word.as_str());
                parts.normalize(|text| normalizer.normalize(text))?;
                BertPreTokenizer.pre_tokenize(&mut parts)?;
                for (part, ..) in parts.get_splits(OffsetReferential::Normalized, OffsetType::None) {
                    *counts.entry(part.into()).or_default() += count;
                }
            }
            tokenizers::Result::Ok(counts)
        });
        Ok(Self {
            learnt_from: learnt_from.map_err(anyhow::Error::from_boxed)?,
            measured_on: measured_on.map_err(anyhow::Error::from_boxed)?,
            spaced_words,
            pipeline: json!({ "normalizer": normalizer, "pre_tokenizer": BertPreTokenizer }),
            unigram: false,
            mined_nouns: 0,
        })
    }

    /// A vocabulary of `size` pieces, or of fewer if the corpus has no more.
    pub fn learn(&self, size: usize) -> Result<Learnt> {
        let words = self.common_words();
        let model = if self.unigram { unigram(&words, size) } else { word_piece(&words, size) }?;
        let loaded: ModelWrapper = serde_json::from_str(&model.to_string())?;
        let (mut tokens, mut unknown) = (0, 0);
        for (word, count) in &self.measured_on {
            for token in loaded.tokenize(word).map_err(anyhow::Error::from_boxed)? {
                tokens += count;
                unknown += if token.id == UNKNOWN { *count } else { 0 };
            }
        }
        let mut tokenizer = self.pipeline.clone();
        tokenizer["model"] = model;
        Ok(Learnt {
            tokenizer,
            size: loaded.get_vocab_size(),
            tokens_per_word: tokens as f64 / self.spaced_words as f64,
            unknown_rate: unknown as f64 / tokens.max(1) as f64,
        })
    }

    /// The words that have no rare character.
    fn common_words(&self) -> Counts {
        let mut counts = AHashMap::<char, u64>::new();
        for (word, count) in &self.learnt_from {
            word.chars().for_each(|c| *counts.entry(c).or_default() += count);
        }
        let mut rarest_first =
            Vec::from_iter(counts.iter().filter(|(c, _)| !c.is_ascii()).map(|(&c, &count)| (count, c)));
        rarest_first.sort();
        let mut spare = (1.0 - COVERAGE) * counts.values().sum::<u64>() as f64;
        let is_rare = |(count, _): &(u64, char)| {
            spare -= *count as f64;
            spare >= 0.0
        };
        let rare = BTreeSet::from_iter(rarest_first.into_iter().take_while(is_rare).map(|(_, c)| c));
        let is_common = |word: &str| word.chars().count() <= LONGEST_WORD && !word.contains(|c| rare.contains(&c));
        self.learnt_from
            .iter()
            .filter(|(word, _)| is_common(word))
            .map(|(word, &count)| (word.clone(), count))
            .collect()
    }
}

/// What `count` finds in the lines to learn from and in those to measure on, and the words in the latter.
fn tally(corpus: &[PathBuf], count: impl Fn(&str, &mut Counts) -> Result<()> + Sync) -> Result<([Counts; 2], u64)> {
    let size = |file: &PathBuf| {
        file.metadata().map(|file| file.len()).with_context(|| format!("cannot read {}", file.display()))
    };
    let stride = corpus.iter().map(size).sum::<Result<u64>>()?.div_ceil(SAMPLE_BYTES).max(1) as usize;
    let work = |chunk: Result<String>| {
        let (mut tables, mut words) = ([Counts::new(), Counts::new()], 0);
        for (index, line) in chunk?.lines().filter(|line| !line.is_empty()).enumerate() {
            let is_held_out = index % HELD_OUT == HELD_OUT - 1;
            count(&imrad_text::clean(line), &mut tables[usize::from(is_held_out)])?;
            words += if is_held_out { line.split_whitespace().count() as u64 } else { 0 };
        }
        anyhow::Ok((tables, words))
    };
    let (mut totals, mut all_words) = ([Counts::new(), Counts::new()], 0);
    let sample = chunks(corpus).enumerate().filter(|(index, chunk)| index % stride == 0 || chunk.is_err());
    ordered::map(sample.map(|(_, chunk)| chunk), rayon::current_num_threads(), work, |counted| {
        let (tables, words) = counted?;
        for (total, table) in totals.iter_mut().zip(tables) {
            table.into_iter().for_each(|(word, count)| *total.entry(word).or_default() += count);
        }
        all_words += words;
        anyhow::Ok(())
    })?;
    ensure!(
        all_words > 0,
        "a vocabulary needs at least {HELD_OUT} sentences, each on its own line, as `imrad corpus` writes them"
    );
    Ok((totals, all_words))
}

fn too_small(size: usize, needed: usize) -> anyhow::Error {
    anyhow!("a vocabulary of {size} is too small: this corpus needs {needed} pieces for its characters alone")
}

/// As in `tokenizers`, WordPiece's pieces are those of byte-pair encoding.
fn word_piece(words: &Counts, size: usize) -> Result<Value> {
    // Given in order, these get the same ids on every run, and so ties fall the same way.
    let characters = |skipped| BTreeSet::from_iter(words.keys().flat_map(|word| word.chars().skip(skipped)));
    let alphabet =
        characters(0).into_iter().map(String::from).chain(characters(1).into_iter().map(|c| format!("##{c}")));
    let first = Vec::from_iter(
        SPECIAL.map(String::from).into_iter().chain(alphabet).map(|piece| AddedToken::from(piece, true)),
    );
    ensure!(first.len() <= size, too_small(size, first.len()));
    let trainer = BpeTrainer::builder().vocab_size(size).min_frequency(2).show_progress(false).special_tokens(first);
    let mut model = BPE::default();
    trainer
        .continuing_subword_prefix("##".into())
        .build()
        .do_train(words, &mut model)
        .map_err(anyhow::Error::from_boxed)?;
    let mut pieces = Vec::from_iter(model.get_vocab());
    pieces.sort_by_key(|&(_, id)| id);
    Ok(json!({
        "type": "WordPiece", "unk_token": SPECIAL[UNKNOWN as usize], "continuing_subword_prefix": "##",
        "max_input_chars_per_word": LONGEST_WORD, "vocab": Value::from_iter(pieces),
    }))
}

/// No mark opens a morpheme. With SentencePiece's, this trainer leaves the mark as a token of its own, a third of all.
fn unigram(words: &Counts, size: usize) -> Result<Value> {
    let mut words =
        Vec::from_iter(words.iter().map(|(word, &count)| (word.to_string(), count.min(u32::MAX.into()) as u32)));
    // The trainer's first pieces are those that two different strings share, however often each occurs. So a word that
    // starts no other would never be a piece. A copy with a different ending makes it one.
    let copies = words.iter().filter(|(_, count)| *count > 1).map(|(word, _)| (format!("{word} "), 1));
    words.extend(Vec::from_iter(copies));
    words.sort();
    let needed = SPECIAL.len() + BTreeSet::from_iter(words.iter().flat_map(|(word, _)| word.chars())).len();
    ensure!(needed <= size, too_small(size, needed));
    let trainer =
        UnigramTrainer::builder().vocab_size((size - SPECIAL.len()) as u32 + 1).show_progress(false).build()?;
    let mut model = Unigram::default();
    trainer.do_train(words, &mut model).map_err(anyhow::Error::from_boxed)?;
    let mut pieces = Vec::from_iter(model.iter().map(|(piece, score)| (piece.as_str(), (score * 1e3).round() / 1e3)));
    pieces.retain(|(piece, score)| score.is_finite() && !SPECIAL.contains(piece) && !piece.contains(' '));
    pieces.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    let pieces = Vec::from_iter(SPECIAL.map(|piece| (piece, 0.0)).into_iter().chain(pieces).take(size));
    Ok(json!({ "type": "Unigram", "unk_id": UNKNOWN, "vocab": pieces, "byte_fallback": false }))
}
