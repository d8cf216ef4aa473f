//! Counts the records that name each entity.

use std::cmp::Reverse;
use std::collections::HashMap;

use imrad_records::Entity;

/// Entities of each type that are listed.
const LISTED: usize = 12;

#[derive(Default)]
pub struct Commonest {
    places: HashMap<(String, String), u32>,
    counts: Vec<usize>,
    /// For each type, its commonest first, each with its place.
    leaders: HashMap<String, Vec<(String, u32)>>,
}

impl Commonest {
    /// Counts one record's entities, and gives the place of each.
    pub fn add(&mut self, entities: &[Entity]) -> Vec<u32> {
        let mut places = Vec::new();
        for Entity { kind, text, .. } in entities {
            let (words, next) =
                (Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase(), self.counts.len() as u32);
            let place = *self.places.entry((kind.clone(), words.clone())).or_insert(next);
            self.counts.resize(self.places.len(), 0);
            if places.contains(&place) {
                continue;
            }
            places.push(place);
            self.counts[place as usize] += 1;
            // Counts only rise, so only this entity can have joined the leaders.
            let leaders = self.leaders.entry(kind.clone()).or_default();
            if leaders.iter().all(|(_, leader)| *leader != place) {
                leaders.push((words, place));
            }
            leaders.sort_by_key(|&(_, place)| (Reverse(self.counts[place as usize]), place));
            leaders.truncate(LISTED);
        }
        places
    }

    pub fn place(&self, entity: &(String, String)) -> Option<u32> {
        self.places.get(entity).copied()
    }

    pub fn of_type(&self, kind: &str) -> Vec<(String, usize)> {
        let leaders = self.leaders.get(kind).into_iter().flatten();
        leaders.map(|(words, place)| (words.clone(), self.counts[*place as usize])).collect()
    }
}
