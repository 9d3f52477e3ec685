//! Launches `kernels/warp.cu`.

use anyhow::Result;

use crate::cuda::Cuda;
use crate::cuda::arguments::{Destination, Placed, arguments};
use crate::cuda::driver::Shape;
use crate::pixels::{Rect, Transform};

impl Cuda {
    pub(super) fn warp(&self, input: Placed, to_input: Transform, to: Destination) -> Result<()> {
        let from_first_centre = |rect: Rect| Transform::translation(rect.left as f64 + 0.5, rect.top as f64 + 0.5);
        let between = from_first_centre(to.target.rect).then(to_input).then(from_first_centre(input.rect).inverse());
        let [width, height, planes] = to.target.extent();
        let shape = Shape::covering([width, height, 1], [32, 8], [32, 8]);
        self.launch(
            "warp",
            c"warp",
            shape,
            arguments![input.view, to.output(input.view.sample()), between.0, planes as i32],
        )
    }
}
