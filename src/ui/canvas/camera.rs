//! Zoom and pan. Screen lengths are physical pixels.

use crate::engine::{Placement, View, Zoom};
use crate::pixels::{ColorSpace, Size};

const LARGEST_SCALE: f64 = 64.0;

pub struct Camera {
    /// The scale and the centre, or `None` to fit. The centre is a share of the image's width and height, so
    /// that the same subject stays in view when a step resizes it.
    pose: Option<(f64, [f64; 2])>,
    pub viewport: Size,
    pub margin: usize,
    /// The size of the chain's result.
    pub image: Size,
    pub monitor: ColorSpace,
}

impl Default for Camera {
    fn default() -> Self {
        let unit = Size::new(1, 1);
        Self { pose: None, viewport: unit, margin: 0, image: unit, monitor: ColorSpace::srgb() }
    }
}

fn sides(size: Size) -> [f64; 2] {
    [size.width as f64, size.height as f64]
}

impl Camera {
    pub fn view(&self) -> View {
        self.view_from(self.pose)
    }

    fn view_from(&self, pose: Option<(f64, [f64; 2])>) -> View {
        let zoom = pose.map_or(Zoom::Fit { margin: self.margin }, |(scale, centre)| {
            let centre = self.confined(scale, centre);
            Zoom::At { scale, centre: [0, 1].map(|axis| centre[axis] * sides(self.image)[axis]) }
        });
        View { viewport: self.viewport, zoom, monitor: self.monitor.clone() }
    }

    /// Centres an image that is smaller than the viewport, and keeps a larger one's edges from drifting in.
    fn confined(&self, scale: f64, centre: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let half_view = sides(self.viewport)[axis] / 2.0 - self.margin as f64;
            let share = (half_view / (scale * sides(self.image)[axis])).min(0.5);
            centre[axis].clamp(share, 1.0 - share)
        })
    }

    pub fn placement(&self) -> Placement {
        self.view().place(self.image)
    }

    pub fn is_fitted(&self) -> bool {
        self.pose.is_none()
    }

    pub fn fit(&mut self) {
        self.pose = None;
    }

    /// Keeps what is at `anchor`, or in the middle of the viewport, in its place. Zooming out ends at fit.
    pub fn zoom_to(&mut self, scale: f64, anchor: Option<[f64; 2]>) {
        if scale < 1.0 && scale <= self.view_from(None).place(self.image).scale {
            return self.fit();
        }
        let scale = scale.min(LARGEST_SCALE);
        let middle = sides(self.viewport).map(|side| side / 2.0);
        let anchor = anchor.unwrap_or(middle);
        let subject = self.placement().to_image(anchor);
        let centre = |axis: usize| (subject[axis] + (middle[axis] - anchor[axis]) / scale) / sides(self.image)[axis];
        self.pose = Some((scale, self.confined(scale, [0, 1].map(centre))));
    }

    /// What is in the middle, as a share of the image's width and height.
    pub fn centre(&self) -> [f64; 2] {
        self.pose.map_or([0.5; 2], |(scale, centre)| self.confined(scale, centre))
    }

    /// Brings a point of the image to the middle, at 100% or closer.
    pub fn look_at(&mut self, point: [f64; 2]) {
        self.pose = Some((self.placement().scale.max(1.0), [0, 1].map(|axis| point[axis] / sides(self.image)[axis])));
    }

    /// Goes to the next power of two, upward for a `direction` of 1 and downward for -1.
    pub fn step(&mut self, direction: f64) {
        let stop = ((self.placement().scale.log2() * direction + 0.01).floor() + 1.0) * direction;
        self.zoom_to(stop.exp2(), None);
    }

    pub fn pan(&mut self, by: [f64; 2]) {
        if let Some((scale, centre)) = self.pose {
            let centre = self.confined(scale, centre);
            let moved = [0, 1].map(|axis| centre[axis] - by[axis] / (scale * sides(self.image)[axis]));
            self.pose = Some((scale, self.confined(scale, moved)));
        }
    }
}
