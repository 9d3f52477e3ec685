//! The structs that kernels take. They match `kernels/common.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::pixels::{Layout, Rect, Sample, Size};
use crate::plan::{self, Finish};

/// The bytes of each argument of a launch.
macro_rules! arguments {
    ($($value:expr),* $(,)?) => {
        &[$(bytemuck::bytes_of(&$value)),*]
    };
}
pub(super) use arguments;

/// `Planes` in CUDA C.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    pub address: u64,
    pub plane_bytes: u64,
    pub row_bytes: i32,
    pub width: i32,
    pub height: i32,
    pub sample: i32,
}

impl View {
    pub fn of(address: u64, layout: Layout) -> Self {
        let [row_bytes, width, height] =
            [layout.row_bytes(), layout.size.width, layout.size.height].map(|number| number as i32);
        Self {
            address,
            plane_bytes: layout.plane_bytes() as u64,
            row_bytes,
            width,
            height,
            sample: layout.sample as i32,
        }
    }

    pub fn sample(self) -> Sample {
        Sample::ALL[self.sample as usize]
    }

    pub fn size(self) -> Size {
        Size::new(self.width as usize, self.height as usize)
    }

    /// The part `inner` of a view that shows `outer`.
    pub fn part(self, outer: Rect, inner: Rect) -> Self {
        assert!(outer.contains(inner));
        let offset = (inner.top - outer.top) * i64::from(self.row_bytes) + ((inner.left - outer.left) << self.sample);
        Self {
            address: self.address + offset as u64,
            width: inner.size().width as i32,
            height: inner.size().height as i32,
            ..self
        }
    }
}

/// A view that holds `rect` of an image.
#[derive(Clone, Copy)]
pub struct Placed {
    pub view: View,
    pub rect: Rect,
    pub planes: usize,
}

impl Placed {
    pub fn part(self, rect: Rect) -> Self {
        Self { view: self.view.part(self.rect, rect), rect, ..self }
    }

    /// Columns, rows and planes.
    pub fn extent(self) -> [usize; 3] {
        [self.rect.size().width, self.rect.size().height, self.planes]
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Output {
    planes: View,
    base: View,
    factors: [f32; 3],
    base_use: i32,
}

/// Where a primitive's results go, and how they are finished.
#[derive(Clone, Copy)]
pub struct Destination {
    pub target: Placed,
    pub finish: Finish,
    pub base: Option<Placed>,
}

impl Destination {
    pub fn plain(target: Placed) -> Self {
        Self { target, finish: Finish::NONE, base: None }
    }

    /// For a kernel that works on samples of type `filtered`, as they are stored.
    pub fn output(self, filtered: Sample) -> Output {
        let base = self.base.map(|base| base.part(self.target.rect).view);
        let mut factors = self.finish.on_stored(base.map(View::sample), filtered, self.target.view.sample());
        // Adding -0 leaves even a -0 as it is.
        factors[2] = if factors[2] == 0.0 { -0.0 } else { factors[2] };
        Output {
            planes: self.target.view,
            base: base.unwrap_or_else(View::zeroed),
            factors,
            base_use: i32::from(base.is_some()) + i32::from(self.finish.divides),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Window {
    width: i32,
    height: i32,
    left: i32,
    top: i32,
    border: i32,
}

impl Window {
    /// Counted from the corners of the two buffers.
    pub fn between(input: Placed, area: Rect, window: plan::Window) -> Self {
        let reach = window.reach(area);
        Self {
            width: window.size.width as i32,
            height: window.size.height as i32,
            left: (reach.left - input.rect.left) as i32,
            top: (reach.top - input.rect.top) as i32,
            border: window.border as i32,
        }
    }
}
