//! Where the points of one image lie in another. Pixel centres are at half-integers.

use moxcms::Matrix3d;

use super::Rect;

/// A projective map: `[x' w, y' w, w] = m * [x, y, 1]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f64; 3]; 3]);

impl Transform {
    pub const IDENTITY: Self = Self::scaling(1.0, 1.0);
    pub const TRANSPOSE: Self = Self::affine([0.0, 1.0, 0.0], [1.0, 0.0, 0.0]);

    pub const fn affine(x: [f64; 3], y: [f64; 3]) -> Self {
        Self([x, y, [0.0, 0.0, 1.0]])
    }

    pub const fn scaling(x: f64, y: f64) -> Self {
        Self::affine([x, 0.0, 0.0], [0.0, y, 0.0])
    }

    pub const fn translation(x: f64, y: f64) -> Self {
        Self::affine([1.0, 0.0, x], [0.0, 1.0, y])
    }

    /// Clockwise on the screen, around the origin.
    pub fn rotation(degrees: f64) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Self::affine([cos, -sin, 0.0], [sin, cos, 0.0])
    }

    pub fn is_affine(self) -> bool {
        self.0[2][..2] == [0.0; 2]
    }

    pub fn then(self, next: Self) -> Self {
        Self(Matrix3d { v: next.0 }.mat_mul(Matrix3d { v: self.0 }).v)
    }

    pub fn inverse(self) -> Self {
        Self(Matrix3d { v: self.0 }.inverse().v)
    }

    pub fn apply(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [x, y, w] = self.0.map(|[a, b, c]| a * x + b * y + c);
        [x / w, y / w]
    }

    /// The least and the greatest coordinates of what a rectangle becomes.
    pub fn bounds(self, rect: Rect) -> [[f64; 2]; 2] {
        let corners = rect.corners().map(|corner| self.apply(corner));
        [f64::min, f64::max]
            .map(|pick| [0, 1].map(|axis| corners.iter().fold(f64::NAN, |end, corner| pick(end, corner[axis]))))
    }
}
