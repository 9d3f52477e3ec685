//! Read-only numbers that a program looks up.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

#[derive(Clone)]
pub struct Table {
    rows: Rows,
    key: u64,
}

#[derive(Clone)]
enum Rows {
    Single(Arc<[f32]>),
    Quad(Arc<[[f32; 4]]>),
}

impl Table {
    pub fn new(values: impl Into<Arc<[f32]>>) -> Self {
        Self::keyed_by_content(Rows::Single(values.into()))
    }

    /// Rows of four, which one load fetches.
    pub fn quads(rows: impl Into<Arc<[[f32; 4]]>>) -> Self {
        Self::keyed_by_content(Rows::Quad(rows.into()))
    }

    /// For a table too large to hash on every frame. Its key holds while a clone of it lives.
    pub fn shared_quads(rows: &Arc<[[f32; 4]]>) -> Self {
        Self { rows: Rows::Quad(rows.clone()), key: rows.as_ptr() as u64 }
    }

    fn keyed_by_content(rows: Rows) -> Self {
        let table = Self { rows, key: 0 };
        let content = (table.width(), bytemuck::cast_slice::<f32, u32>(table.values()));
        Self { key: BuildHasherDefault::<DefaultHasher>::new().hash_one(content), ..table }
    }

    pub fn key(&self) -> u64 {
        self.key
    }

    pub fn values(&self) -> &[f32] {
        match &self.rows {
            Rows::Single(values) => values,
            Rows::Quad(rows) => rows.as_flattened(),
        }
    }

    pub fn width(&self) -> usize {
        if matches!(self.rows, Rows::Single(_)) { 1 } else { 4 }
    }

    pub fn rows(&self) -> usize {
        self.values().len() / self.width()
    }
}
