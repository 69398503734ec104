//! A set that numbers its members in the order in which they arrive.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

#[derive(Clone)]
pub struct Ordered<T> {
    items: Vec<T>,
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Ordered { items: Vec::new(), index: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq> Ordered<T> {
    pub fn find(&self, item: &T) -> Option<u32> {
        self.index.find(self.hasher.hash_one(item), |&at| self.items[at as usize] == *item).copied()
    }

    /// The item's number, which is new if the item is.
    pub fn add(&mut self, item: T) -> u32 {
        let (items, hasher) = (&mut self.items, &self.hasher);
        let same = |&at: &u32| items[at as usize] == item;
        let entry = self.index.entry(hasher.hash_one(&item), same, |&at| hasher.hash_one(&items[at as usize]));
        let number = *entry.or_insert(items.len() as u32).get();
        if number as usize == items.len() {
            items.push(item);
        }
        number
    }
}

impl<T> core::ops::Deref for Ordered<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Hash + Eq> FromIterator<T> for Ordered<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut set = Ordered::default();
        for item in items {
            set.add(item);
        }
        set
    }
}
