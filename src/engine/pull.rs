//! Pulls one region of a node through everything that is not yet in memory.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use crate::pixels::{Rect, Sample, Size};
use crate::plan::{Backend, Border, Key, Node, Op, Region, Stage};

pub type Resident<B> = HashMap<Key, Region<<B as Backend>::Buffer>>;

pub struct Pull<'a, B: Backend> {
    backend: &'a B,
    resident: &'a Resident<B>,
    /// Inputs first, and the root last.
    order: Vec<Node>,
    position: HashMap<Key, usize>,
}

/// Regions of each node, in the order of [`Pull::order`].
type Computed<B> = Vec<Vec<Region<<B as Backend>::Buffer>>>;

impl<'a, B: Backend> Pull<'a, B> {
    /// The root is computed even if it is resident.
    pub fn new(backend: &'a B, resident: &'a Resident<B>, root: &Node) -> Self {
        let order = Node::ancestry(std::slice::from_ref(root), &|node| {
            node.key() != root.key() && resident.contains_key(&node.key())
        });
        let position = order.iter().enumerate().map(|(index, node)| (node.key(), index)).collect();
        Self { backend, resident, order, position }
    }

    pub fn root(&self) -> &Node {
        &self.order[self.order.len() - 1]
    }

    /// The pixels that `area` reads and writes on its way, and the bytes that it must find room for.
    pub fn cost(&self, area: Rect) -> (usize, usize) {
        let (mut pixels, mut bytes) = (0, 0);
        for (node, rects) in self.order.iter().zip(self.needs(area)) {
            for rect in rects {
                pixels += rect.size().area();
                bytes += if self.resident.contains_key(&node.key()) {
                    0
                } else {
                    node.layout().with_size(rect.size()).bytes()
                };
            }
        }
        (pixels, bytes)
    }

    /// If there are several primitives to run, which can hand each other a few rows at a time: their widest sample.
    pub fn streamed(&self) -> Option<Sample> {
        let to_run = (0..self.order.len()).filter(|&index| !self.is_ready(index)).map(|index| &self.order[index]);
        let mut to_run = to_run.filter(|node| !matches!(node.op(), Op::Source(_)));
        let widest = to_run.clone().rev().skip(1).map(Node::sample).max();
        widest.filter(|_| to_run.all(|node| B::streams(node.op())))
    }

    pub fn run(&self, area: Rect, target: B::Target<'_>) -> Result<()> {
        match self.streamed().map(|_| self.needs(area)).filter(|needs| needs.iter().all(|rects| rects.len() == 1)) {
            Some(needs) => {
                let stages = needs.iter().enumerate().map(|(index, rects)| self.stage(index, rects[0]));
                self.backend.stream(&stages.collect::<Result<Vec<_>>>()?, target)
            }
            None => self.backend.run(self.root().op(), &self.inputs(area)?, area, target),
        }
    }

    fn stage(&self, index: usize, rect: Rect) -> Result<Stage<'_, B::Buffer>> {
        let node = &self.order[index];
        Ok(match node.op() {
            _ if self.is_ready(index) => Stage::Ready(self.resident[&node.key()].clone()),
            Op::Source(planes) => Stage::Ready(self.backend.upload(planes, rect)?),
            _ => Stage::Wanted { node, rect, inputs: self.sources_of(index).collect() },
        })
    }

    fn is_ready(&self, index: usize) -> bool {
        index + 1 < self.order.len() && self.resident.contains_key(&self.order[index].key())
    }

    /// The root's inputs for `area`.
    pub fn inputs(&self, area: Rect) -> Result<Vec<Region<B::Buffer>>> {
        let mut readers = vec![0; self.order.len()];
        (0..self.order.len()).flat_map(|index| self.sources_of(index)).for_each(|input| readers[input] += 1);
        let mut computed: Computed<B> = Vec::new();
        for (index, (node, rects)) in self.order.iter().zip(self.needs(area)).enumerate().take(self.order.len() - 1) {
            let compute = |&rect: &Rect| match node.op() {
                Op::Source(planes) => self.backend.upload(planes, rect),
                op => {
                    let inputs = self.gather(node, rect, &computed)?;
                    let buffer =
                        self.backend.fill(node.layout().with_size(rect.size()), rect, &[rect], &|_, target| {
                            self.backend.run(op, &inputs, rect, target)
                        })?;
                    Ok(Region { buffer, rect })
                }
            };
            let regions = match self.resident.get(&node.key()) {
                Some(whole) => vec![whole.clone()],
                None => rects.iter().map(compute).collect::<Result<_>>()?,
            };
            computed.push(regions);
            for input in self.sources_of(index) {
                readers[input] -= 1;
                if readers[input] == 0 {
                    computed[input].clear();
                }
            }
        }
        self.gather(self.root(), area, &computed)
    }

    /// The positions of the inputs that a node is computed from.
    fn sources_of(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_ready = self.is_ready(index);
        self.order[index].inputs().iter().filter(move |_| !is_ready).map(|input| self.position[&input.key()])
    }

    /// The rectangles of each node that `area` of the root needs. They lie apart only under `Border::Wrap`.
    fn needs(&self, area: Rect) -> Vec<Vec<Rect>> {
        let mut needs = vec![Vec::new(); self.order.len()];
        needs[self.order.len() - 1].push(area);
        for index in (0..self.order.len()).rev() {
            for (slot, input) in self.sources_of(index).enumerate() {
                for rect in needs[index].clone() {
                    let size = self.order[input].size();
                    for (_, piece) in pieces(Self::need(&self.order[index], slot, rect), size) {
                        include(&mut needs[input], aligned(piece, size, B::ALIGNMENT));
                    }
                }
            }
        }
        needs
    }

    /// Starts at an aligned column even where it wraps, so that the buffer which is assembled for it does.
    fn need(node: &Node, input: usize, area: Rect) -> Rect {
        let need = node.needs(input, area);
        Rect { left: need.left - need.left.rem_euclid(B::ALIGNMENT), ..need }
    }

    fn gather(&self, node: &Node, area: Rect, computed: &Computed<B>) -> Result<Vec<Region<B::Buffer>>> {
        let gather_one = |(slot, input): (usize, &Node)| {
            let (need, size, regions) =
                (Self::need(node, slot, area), input.size(), &computed[self.position[&input.key()]]);
            let holding = |rect: Rect| regions.iter().find(|region| region.rect.contains(rect));
            // A buffer that spans the whole axis wraps by itself.
            let inside = |span: Range<i64>, length: usize| {
                let held = Border::Wrap.held(span, length);
                held.start as i64..held.end as i64
            };
            if let Some(region) =
                holding(Rect::new(inside(need.columns(), size.width), inside(need.rows(), size.height)))
            {
                return Ok(region.clone());
            }
            let pieces = pieces(need, size);
            let tiles: Vec<Rect> = pieces.iter().map(|&(tile, _)| tile).collect();
            let buffer = self.backend.fill(input.layout().with_size(need.size()), need, &tiles, &|tile, target| {
                let (_, piece) = pieces[tiles.iter().position(|&other| other == tile).expect("one of the tiles")];
                let copy = Op::Copy {
                    offset: [piece.left - tile.left, piece.top - tile.top],
                    border: Border::Replicate,
                    fill: None,
                };
                self.backend.run(
                    &copy,
                    std::slice::from_ref(holding(piece).expect("each piece was computed")),
                    tile,
                    target,
                )
            })?;
            Ok(Region { buffer, rect: need })
        };
        node.inputs().iter().enumerate().map(gather_one).collect()
    }
}

/// Cuts a rectangle where it wraps around an image, giving each part and the place in the image that it shows.
fn pieces(rect: Rect, size: Size) -> Vec<(Rect, Rect)> {
    let cut = |span: Range<i64>, length: usize| {
        let length = length as i64;
        let turns = span.start.div_euclid(length)..=(span.end - 1).div_euclid(length);
        turns.map(move |turn| (span.start.max(turn * length)..span.end.min((turn + 1) * length), turn * length))
    };
    let mut pieces = Vec::new();
    for (rows, dy) in cut(rect.rows(), size.height) {
        for (columns, dx) in cut(rect.columns(), size.width) {
            let part = Rect::new(columns, rows.clone());
            pieces.push((part, part.translated(-dx, -dy)));
        }
    }
    pieces
}

fn aligned(rect: Rect, size: Size, alignment: i64) -> Rect {
    let right = (rect.right + alignment - 1) / alignment * alignment;
    Rect::new(rect.left / alignment * alignment..right.min(size.width as i64), rect.rows())
}

/// Adds a rectangle, merged with any that it overlaps.
fn include(rects: &mut Vec<Rect>, mut rect: Rect) {
    while let Some(index) = rects.iter().position(|other| !other.intersection(rect).is_empty()) {
        rect = rect.hull(rects.swap_remove(index));
    }
    rects.push(rect);
}
