//! Computes nodes on one back end, and keeps the results that previews come back to.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::pull::{Pull, Resident};
use super::{Pixels, Route, tiling};
use crate::pixels::{Planes, Rect, Size};
use crate::plan::{Backend, Bins, Border, Key, Measure, Node, Op, Region, Survey};

/// Hears how much of the work is done, from 0 to 1, and stops it by failing.
pub type Watch<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

pub const UNWATCHED: Watch = &|_| Ok(());

/// A shrunken image up to this size is computed whole, since it saves a wide halo on every tile.
const SMALL_BYTES: usize = 32 << 20;

/// A budget that was halved for lack of memory doubles again after this long.
const RECOVERY: Duration = Duration::from_secs(60);

/// Looking up a compiled kernel takes less.
const NOTICED_COMPILING: Duration = Duration::from_micros(500);

/// A [`Runner`], whatever its back end.
pub trait Executor: Send + Sync {
    fn warm_up(&self, proceed: &(dyn Fn() -> bool + Sync));
    fn compile_time(&self) -> Duration;
    /// The bytes for kept results and work in progress, half each.
    fn budget(&self) -> usize;
    /// Memory has run out: forgets every result, and halves the budget for a while.
    fn give_way(&self);
    /// Keeps nodes that are a small part of the budget, even if the room for results is taken.
    fn keep_regardless(&self, nodes: &[Node], watch: Watch) -> Result<()>;
    /// Computes the nodes in order and keeps them, the last ones first if memory is short.
    fn keep(&self, nodes: &[Node], watch: Watch) -> Result<()>;
    /// Forgets every result that `roots` are not made from.
    fn retain(&self, roots: &[Node]);
    fn is_kept(&self, node: &Node) -> bool;
    /// How long a kept node took to compute.
    fn milliseconds(&self, node: &Node) -> Option<f32>;
    /// Computes the nodes afresh and drops them. Gives the milliseconds on the device's own clock.
    fn rehearse(&self, nodes: &[Node]) -> Result<f32>;
    fn download(&self, node: &Node, watch: Watch) -> Result<Arc<Planes>>;
    fn measure(&self, measure: &Measure, watch: Watch) -> Result<Vec<f64>>;
    fn count(&self, node: &Node, bins: Bins, watch: Watch) -> Result<Vec<u32>>;
    /// Places 8-bit colour, and alpha if there is a second node, at `at`.
    fn frame(&self, nodes: &[Node], at: Rect, viewport: Size, route: Route, watch: Watch) -> Result<Pixels>;

    fn survey(&self, survey: &Survey, watch: Watch) -> Result<Vec<f64>> {
        match survey {
            Survey::Range(node) => {
                let ends = self.measure(&Measure::range(node), watch)?;
                Ok(if ends[0].is_nan() { survey.guess() } else { ends })
            }
            Survey::Counts(node, bins) => Ok(self.count(node, *bins, watch)?.into_iter().map(f64::from).collect()),
        }
    }

    /// For each plane, how many samples round to each 8-bit code.
    fn histogram(&self, node: &Node, watch: Watch) -> Result<Vec<[u64; 256]>> {
        Ok(self
            .count(node, Bins::whole(256), watch)?
            .as_chunks()
            .0
            .iter()
            .map(|counts| counts.map(u64::from))
            .collect())
    }
}

/// A back end's frame on its way to the window.
pub trait IntoPixels {
    fn into_pixels(self, route: Route) -> Result<Pixels>;
}

struct Kept<B: Backend> {
    buffer: B::Buffer,
    /// Keeps alive what the key was made from.
    node: Node,
    marks: [B::Mark; 2],
}

pub struct Runner<B: Backend> {
    backend: B,
    memory_limit: usize,
    /// How often the budget was halved, and when last.
    shortage: Mutex<(u32, Instant)>,
    /// Held by a download that is too large to run beside others.
    turn: Mutex<()>,
    kept: Mutex<HashMap<Key, Kept<B>>>,
}

impl<B: Backend> Runner<B> {
    pub fn new(backend: B, memory_limit: Option<usize>) -> Self {
        let (memory_limit, shortage) = (memory_limit.unwrap_or(usize::MAX), Mutex::new((0, Instant::now())));
        Self { backend, memory_limit, shortage, turn: Mutex::default(), kept: Mutex::default() }
    }

    fn halvings(&self) -> u32 {
        let (halvings, since) = *self.shortage.lock().unwrap_or_else(PoisonError::into_inner);
        halvings.saturating_sub(since.elapsed().div_duration_f32(RECOVERY) as u32)
    }

    fn bytes(&self) -> usize {
        self.backend.memory_budget().min(self.memory_limit).unbounded_shr(self.halvings())
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<Key, Kept<B>>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn resident(&self) -> Resident<B> {
        let region = |kept: &Kept<B>| Region { buffer: kept.buffer.clone(), rect: kept.node.size().rect() };
        self.kept().iter().map(|(&key, kept)| (key, region(kept))).collect()
    }

    /// A buffer that holds exactly `area`.
    fn compute(&self, node: &Node, area: Rect, watch: Watch) -> Result<B::Buffer> {
        let mut resident = self.resident();
        let held = match (resident.get(&node.key()), node.op()) {
            (Some(region), _) => Some(region.clone()),
            (None, Op::Source(planes)) => Some(self.backend.upload(planes, area)?),
            (None, _) => None,
        };
        let layout = node.layout().with_size(area.size());
        match held {
            Some(region) if region.rect == area => return Ok(region.buffer),
            Some(region) => {
                let copy = Op::Copy { offset: [0, 0], border: Border::Replicate, fill: None };
                return self.backend.fill(layout, area, &[area], &|_, target| {
                    self.backend.run(&copy, std::slice::from_ref(&region), area, target)
                });
            }
            None => {}
        }

        if B::TILE.is_some() && area == node.size().rect() {
            let is_at_hand = |node: &Node| resident.contains_key(&node.key()) || matches!(node.op(), Op::Source(_));
            let is_shrunken = |other: &Node| {
                matches!(other.op(), Op::Resample { .. })
                    && 3 * other.size().area() < area.size().area()
                    && other.layout().bytes() <= SMALL_BYTES
            };
            let mut small = Node::ancestry(node.inputs(), &is_at_hand);
            small.retain(|other| !is_at_hand(other) && is_shrunken(other) && other.inputs().iter().all(is_at_hand));
            for other in small {
                let rect = other.size().rect();
                resident.insert(other.key(), Region { buffer: self.compute(&other, rect, &|_| watch(0.0))?, rect });
            }
        }
        let pull = Pull::new(&self.backend, &resident, node);
        let (tiles, done) = (tiling::tiles(&pull, area, self.bytes() / 2, pull.streamed()), AtomicUsize::new(0));
        self.backend.fill(layout, area, &tiles, &|tile, target| {
            watch(done.fetch_add(1, Ordering::Relaxed) as f32 / tiles.len() as f32)?;
            pull.run(tile, target)
        })
    }

    /// Strips of rows, each of which fits beside its own work.
    fn strips(&self, node: &Node) -> Vec<Rect> {
        let rows = if self.kept().contains_key(&node.key()) {
            usize::MAX
        } else {
            self.bytes() / 4 / (node.layout().row_bytes() * node.layout().planes)
        };
        node.size().rect().tiles(Size::new(node.size().width, rows.clamp(1, node.size().height)))
    }
}

impl<B: Backend<Frame: IntoPixels>> Executor for Runner<B> {
    fn warm_up(&self, proceed: &(dyn Fn() -> bool + Sync)) {
        self.backend.warm_up(proceed);
    }

    fn compile_time(&self) -> Duration {
        self.backend.compile_time()
    }

    fn budget(&self) -> usize {
        self.bytes()
    }

    fn give_way(&self) {
        let halvings = self.halvings() + 1;
        *self.shortage.lock().unwrap_or_else(PoisonError::into_inner) = (halvings, Instant::now());
        self.kept().clear();
    }

    fn keep(&self, nodes: &[Node], watch: Watch) -> Result<()> {
        let mut room =
            (self.bytes() / 2).saturating_sub(self.kept().values().map(|kept| kept.node.layout().bytes()).sum());
        let mut chosen = Vec::new();
        for node in nodes.iter().rev().filter(|node| !self.is_kept(node)) {
            if let Some(left) = room.checked_sub(node.layout().bytes()) {
                room = left;
                chosen.insert(0, node.clone());
            }
        }
        self.keep_regardless(&chosen, watch)
    }

    fn keep_regardless(&self, nodes: &[Node], watch: Watch) -> Result<()> {
        for node in nodes.iter().filter(|node| !self.is_kept(node)) {
            let timed = || {
                let start = self.backend.mark()?;
                let buffer = self.compute(node, node.size().rect(), watch)?;
                anyhow::Ok(Kept { buffer, node: node.clone(), marks: [start, self.backend.mark()?] })
            };
            let compile_time = self.compile_time();
            let mut kept = timed()?;
            // The step's time would be the compiler's.
            if self.compile_time() - compile_time > NOTICED_COMPILING {
                drop(kept);
                kept = timed()?;
            }
            self.kept().insert(node.key(), kept);
        }
        Ok(())
    }

    fn retain(&self, roots: &[Node]) {
        let wanted: HashSet<Key> = Node::ancestry(roots, &|_| false).iter().map(Node::key).collect();
        self.kept().retain(|key, _| wanted.contains(key));
    }

    fn is_kept(&self, node: &Node) -> bool {
        self.kept().contains_key(&node.key())
    }

    fn milliseconds(&self, node: &Node) -> Option<f32> {
        self.kept().get(&node.key()).and_then(|kept| self.backend.milliseconds(&kept.marks[0], &kept.marks[1]).ok())
    }

    fn rehearse(&self, nodes: &[Node]) -> Result<f32> {
        let start = self.backend.mark()?;
        for node in nodes {
            self.compute(node, node.size().rect(), UNWATCHED)?;
        }
        self.backend.milliseconds(&start, &self.backend.mark()?)
    }

    fn download(&self, node: &Node, watch: Watch) -> Result<Arc<Planes>> {
        if let Op::Source(planes) = node.op() {
            return Ok(planes.clone());
        }
        // A batch's threads share one GPU. On the CPU they share one pool of threads, which bounds their tiles.
        let share = self.bytes() / (rayon::current_num_threads() + 1);
        let is_large = || Pull::new(&self.backend, &self.resident(), node).cost(node.size().rect()).1 > share;
        let _turn = (B::TILE.is_none() && is_large()).then(|| self.turn.lock());
        let height = node.size().height as f32;
        self.backend.download(node.layout(), &self.strips(node), &|strip| {
            self.compute(node, strip, &|done| watch((strip.top as f32 + done * strip.size().height as f32) / height))
        })
    }

    fn measure(&self, measure: &Measure, watch: Watch) -> Result<Vec<f64>> {
        let (resident, reduction) = (self.resident(), measure.reduction());
        let pull = Pull::new(&self.backend, &resident, measure.map());
        let reduce = |&tile: &Rect| {
            watch(0.0)?;
            self.backend.reduce(reduction, &pull.inputs(tile)?, tile)
        };
        let tiles = tiling::tiles(&pull, measure.map().size().rect(), self.bytes() / 2, None);
        let parts: Vec<Vec<f64>> = if B::TILE.is_some() {
            tiles.par_iter().map(reduce).collect::<Result<_>>()?
        } else {
            tiles.iter().map(reduce).collect::<Result<_>>()?
        };
        Ok(reduction
            .reduces
            .iter()
            .enumerate()
            .map(|(index, reduce)| reduce.over(parts.iter().map(|part| part[index])))
            .collect())
    }

    fn count(&self, node: &Node, bins: Bins, watch: Watch) -> Result<Vec<u32>> {
        assert!(bins.levels <= Bins::MAX_LEVELS);
        let mut totals = vec![0; node.layout().planes * bins.count()];
        for rect in self.strips(node) {
            let strip = Region { buffer: self.compute(node, rect, watch)?, rect };
            let counts = self.backend.count(&strip, node.size().height, bins)?;
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        Ok(totals)
    }

    fn frame(&self, nodes: &[Node], at: Rect, viewport: Size, route: Route, watch: Watch) -> Result<Pixels> {
        let buffers: Vec<B::Buffer> =
            nodes.iter().map(|node| self.compute(node, node.size().rect(), watch)).collect::<Result<_>>()?;
        self.backend.frame(buffers.first().map(|color| (color, buffers.get(1))), at, viewport)?.into_pixels(route)
    }
}
