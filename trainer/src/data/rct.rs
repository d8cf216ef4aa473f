//! PubMed RCT's text: `###id`, a `LABEL<TAB>sentence` line for each sentence, then a blank line.

use imrad_records::read::{Error, Line};

use super::Labelled;

pub fn read(lines: &[Line]) -> Result<Vec<Vec<Labelled>>, Error> {
    let (mut abstracts, mut sentences) = (Vec::new(), Vec::new());
    for line in lines {
        if line.text.trim().is_empty() || line.text.starts_with("###") {
            abstracts.push(std::mem::take(&mut sentences));
            continue;
        }
        match line.text.split_once('\t') {
            Some((label, text)) if !label.trim().is_empty() => sentences.push(Labelled::new(text, label, line.number)),
            _ => return Err(line.error("expected a label, a tab and a sentence")),
        }
    }
    abstracts.push(sentences);
    Ok(abstracts)
}
