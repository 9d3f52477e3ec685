//! A short list that forgets what was used longest ago.

/// At most `N` values, the most recently used last.
pub struct Recent<K, V, const N: usize>(Vec<(K, V)>);

impl<K, V, const N: usize> Default for Recent<K, V, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, V, const N: usize> Recent<K, V, N> {
    /// This counts as a use.
    pub fn get(&mut self, key: &K) -> Option<&V> {
        let place = self.place_of(key)?;
        self.0[place..].rotate_left(1);
        self.values().next_back()
    }

    /// Returns the value that had this key, or else the one that was forgotten to make room.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let place = self.place_of(&key).or((self.0.len() == N).then_some(0));
        let displaced = place.map(|place| self.0.remove(place).1);
        self.0.push((key, value));
        displaced
    }

    pub fn get_or_make<E>(&mut self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<&V, E> {
        if self.get(&key).is_none() {
            self.insert(key, make()?);
        }
        Ok(&self.0[self.0.len() - 1].1)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.place_of(key).map(|place| self.0.remove(place).1)
    }

    /// Forgets the oldest until the rest weigh no more than `most`, or only the `spared` newest are left.
    pub fn trim(&mut self, most: usize, spared: usize, weight: impl Fn(&V) -> usize) {
        while self.0.len() > spared && self.values().map(&weight).sum::<usize>() > most {
            self.0.remove(0);
        }
    }

    /// Asks about the oldest first.
    pub fn retain(&mut self, mut stays: impl FnMut(&V) -> bool) {
        self.0.retain(|(_, value)| stays(value));
    }

    /// The oldest first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator {
        self.0.iter().map(|(_, value)| value)
    }

    fn place_of(&self, key: &K) -> Option<usize> {
        self.0.iter().rposition(|(known, _)| known == key)
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let mut recent = Recent::<char, usize, 3>::default();
        assert_eq!([('a', 1), ('b', 2), ('c', 3)].map(|(key, value)| recent.insert(key, value)), [None; 3]);
        assert_eq!(recent.get_or_make('a', || Err("it is known")), Ok(&1));
        assert_eq!(recent.get_or_make('d', || Err("it fails")), Err("it fails"));
        assert_eq!([recent.insert('d', 4), recent.insert('a', 5)], [Some(2), Some(1)]);
        assert!(recent.values().eq(&[3, 4, 5]));
        recent.trim(9, 0, |&weight| weight);
        assert!(recent.values().eq(&[4, 5]));
        recent.trim(0, 1, |&weight| weight);
        assert!(recent.values().eq(&[5]));
    }
}
