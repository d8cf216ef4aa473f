//! Makes a structured abstract look more like one that was written without headings: shorter, and less regular.

use crate::recipe::Recipe;

/// The sentences that one step sees, of which there is at least one. A section is a run of one label.
pub fn kept(labels: &[usize], recipe: &Recipe, key: u64) -> Vec<usize> {
    let (mut random, mut kept, mut start) = (fastrand::Rng::with_seed(key), Vec::new(), 0);
    // The rest stay whole, so that the model does as well on long abstracts.
    if random.f64() < recipe.thin {
        let loss = random.f64();
        for section in labels.chunk_by(|a, b| a == b) {
            // A section that stays keeps a sentence, so the long ones shrink most.
            let (stays, anchor) = (random.f64() >= recipe.drop_sections, random.usize(..section.len()));
            kept.extend(
                (0..section.len())
                    .filter(|&index| stays && (index == anchor || random.f64() >= loss))
                    .map(|index| start + index),
            );
            start += section.len();
        }
    }
    if kept.is_empty() { (0..labels.len()).collect() } else { kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_order_and_drops_whole_sections_only_when_asked() {
        let labels = [0, 0, 1, 1, 1, 1, 2, 2, 2, 3];
        let sections = |thin, drop_sections| {
            let recipe = Recipe { thin, drop_sections, ..Recipe::default() };
            let all = Vec::from_iter((0..400).map(|key| kept(&labels, &recipe, key)));
            assert!(all.iter().all(|kept| !kept.is_empty() && kept.is_sorted()));
            let sections = all.iter().map(|kept| kept.chunk_by(|&a, &b| labels[a] == labels[b]).count());
            [all.concat().len(), sections.sum()].map(|total| total as f64 / 400.0)
        };
        assert_eq!(sections(0.0, 0.5), [10.0, 4.0]);
        let ([sentences, whole], [_, fewer]) = (sections(1.0, 0.0), sections(1.0, 0.25));
        assert!((sentences - 7.0).abs() < 0.3 && whole == 4.0 && (fewer - 3.0).abs() < 0.15, "{sentences} {fewer}");
    }
}
