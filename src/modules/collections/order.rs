//! Keys in an order that can be changed in constant time: a doubly linked list in a vector, and a dict that finds links.

use crate::object::prelude::*;

traced! {
    #[derive(Default)]
    struct Link {
        key: Value,
        hash: i64,
        value: Value,
        /// The previous link and the next.
        neighbours: [usize; 2],
    }
}

pub struct Order {
    /// From each key to the number of its link.
    index: Ref<Dict>,
    /// Link 0 comes before the first and after the last. Free links are chained from `free`.
    links: RefCell<Vec<Link>>,
    free: Cell<usize>,
    version: Cell<usize>,
}

impl Trace for Order {
    fn trace(&self, visitor: &mut Visitor) {
        self.index.trace(visitor);
        self.links.trace(visitor);
    }

    fn unlink(&self) {
        self.free.set(0);
        self.version.update(|version| version + 1);
        let _links = self.links.replace(vec![Link::default()]);
        self.index.clear();
    }
}

fn unlink(links: &mut [Link], number: usize) {
    let [previous, next] = links[number].neighbours;
    (links[previous].neighbours[1], links[next].neighbours[0]) = (next, previous);
}

fn link_at_end(links: &mut [Link], number: usize, last: bool) {
    let [previous, next] = if last { [links[0].neighbours[0], 0] } else { [0, links[0].neighbours[1]] };
    links[number].neighbours = [previous, next];
    (links[previous].neighbours[1], links[next].neighbours[0]) = (number, number);
}

impl Order {
    pub fn new(vm: &Vm) -> PyResult<Order> {
        Ok(Order {
            index: Dict::new(vm)?,
            links: vec![Link::default()].into(),
            free: Cell::new(0),
            version: Cell::new(0),
        })
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Changes whenever the order does.
    pub fn version(&self) -> usize {
        self.version.get()
    }

    fn live(&self, number: Option<Value>) -> Option<usize> {
        let number = number?.as_i64()? as usize;
        (number != 0 && self.links.borrow().get(number)?.hash != -1).then_some(number)
    }

    /// The number of a key's link. It holds until Python code runs.
    #[inline]
    pub fn find(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        Ok(self.live(self.index.get_hashed(vm, key, hash)?))
    }

    /// The link after this one, or before it. Link 0 stands for both ends.
    #[inline]
    pub fn neighbour(&self, number: usize, forwards: bool) -> Option<usize> {
        Some(self.links.borrow().get(number)?.neighbours[usize::from(forwards)]).filter(|&number| number != 0)
    }

    #[inline]
    pub fn key(&self, number: usize) -> (Value, i64) {
        let link = &self.links.borrow()[number];
        (link.key.clone(), link.hash)
    }

    #[inline]
    pub fn value(&self, number: usize) -> Value {
        self.links.borrow()[number].value.clone()
    }

    /// Adds a key that `find` has just failed to find, last.
    pub fn push(&self, vm: &Vm, key: Value, hash: i64, value: Value) -> PyResult<()> {
        let links = &mut *self.links.borrow_mut();
        if self.free.get() == 0 {
            links.try_push(vm, Link { hash: -1, ..Link::default() })?;
            self.free.set(links.len() - 1);
        }
        let number = self.free.get();
        self.index.insert_absent(vm, key.clone(), hash, number.into())?;
        self.free.set(links[number].neighbours[1]);
        links[number] = Link { key, hash, value, neighbours: [0; 2] };
        link_at_end(links, number, true);
        self.version.update(|version| version + 1);
        Ok(())
    }

    #[inline]
    pub fn move_to_end(&self, number: usize, last: bool) {
        let links = &mut *self.links.borrow_mut();
        if links[number].neighbours[usize::from(last)] != 0 {
            unlink(links, number);
            link_at_end(links, number, last);
            self.version.update(|version| version + 1);
        }
    }

    /// Takes out a link, and returns its key and value. No Python code runs.
    pub fn remove(&self, number: usize) -> (Value, Value) {
        let links = &mut *self.links.borrow_mut();
        unlink(links, number);
        let free = Link { hash: -1, neighbours: [0, self.free.replace(number)], ..Link::default() };
        let Link { key, hash, value, .. } = core::mem::replace(&mut links[number], free);
        self.index.find_identical(&key, hash).and_then(|entry| self.index.remove_at(entry));
        self.version.update(|version| version + 1);
        (key, value)
    }

    /// The bytes that its tables take.
    pub fn table_bytes(&self) -> usize {
        self.index.block_size() + self.links.borrow().capacity() * size_of::<Link>()
    }
}
