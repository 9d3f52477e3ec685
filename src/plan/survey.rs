//! Statistics of a whole image, which a filter needs before it can be planned.

use super::{Key, Node, key_of};

#[derive(Clone)]
pub enum Survey {
    /// The least and the greatest finite sample, or 0 and 1 if there is none.
    Range(Node),
}

impl Survey {
    pub fn key(&self) -> Key {
        match self {
            Self::Range(node) => key_of(node.key()),
        }
    }

    /// An answer of the right shape, for a plan of which only the sizes are wanted.
    pub fn guess(&self) -> Vec<f64> {
        match self {
            Self::Range(_) => vec![0.0, 1.0],
        }
    }
}
