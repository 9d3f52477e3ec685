use super::prelude::*;

pub static FILTER: Filter = Filter {
    id: "transpose",
    name: "Transpose",
    group: Group::Geometry,
    summary: "Swaps x and y.",
    params: &[],
    lower: |input, _, _| Ok(input.transposed()),
};
