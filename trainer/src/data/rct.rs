//! PubMed RCT's text: `###id`, a `LABEL<TAB>sentence` line for each sentence, then a blank line.

use imrad_records::read::{Error, Line};

use super::Labelled;

pub fn read(lines: &[Line]) -> Result<Vec<Vec<Labelled>>, Error> {
    let (mut abstracts, mut sentences) = (Vec::new(), Vec::new());
    let has_ids = lines.iter().any(|line| line.text.starts_with("###"));
    for line in lines {
        if line.is_filler() || line.text.starts_with("###") {
            // Where there are ids, they alone part the abstracts.
            if !has_ids || !line.is_filler() {
                abstracts.push(std::mem::take(&mut sentences));
            }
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
