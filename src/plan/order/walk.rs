//! A depth-first walk that lists each change after all that it needs.

use std::collections::BTreeSet;

pub struct Walk<'a> {
    /// For each change, those that must be made first.
    needs: &'a [BTreeSet<usize>],
    visited: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(needs: &'a [BTreeSet<usize>]) -> Self {
        Self {
            needs,
            visited: vec![false; needs.len()],
            order: Vec::new(),
        }
    }

    pub fn visit(&mut self, index: usize) {
        if self.visited[index] {
            return;
        }
        self.visited[index] = true;
        for &need in &self.needs[index] {
            self.visit(need);
        }
        self.order.push(index);
    }

    pub fn has_visited(&self, index: usize) -> bool {
        self.visited[index]
    }

    pub fn into_order(self) -> Vec<usize> {
        self.order
    }
}
