//! Outlines, in pixels with y running downwards.

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Up,
    Diamond,
    Down,
    Right,
}

impl Shape {
    /// Six shapes against seven colours, so that 42 series differ in one or the other.
    pub fn series(index: usize) -> Self {
        [Self::Circle, Self::Square, Self::Up, Self::Diamond, Self::Down, Self::Right][index % 6]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Segment {
    Move(Point),
    Line(Point),
    Across(f64),
    Down(f64),
    Close,
    Circle { centre: Point, radius: f64 },
}

/// Many marks share a path, which keeps files small and pages quick.
#[derive(Clone, Default)]
pub struct Path(pub(super) Vec<Segment>);

impl Path {
    fn push(&mut self, segment: Segment) -> &mut Self {
        self.0.push(segment);
        self
    }

    pub fn through(points: impl IntoIterator<Item = Point>) -> Self {
        Self::with_gaps(points.into_iter().map(Some))
    }

    /// A line that breaks wherever a point is missing.
    pub fn with_gaps(points: impl IntoIterator<Item = Option<Point>>) -> Self {
        let (mut path, mut is_drawing) = (Self::default(), false);
        for point in points {
            path.0.extend(point.map(if is_drawing { Segment::Line } else { Segment::Move }));
            is_drawing = point.is_some();
        }
        path
    }

    /// Strokes of no length, which a round pen draws as dots.
    pub fn dots(points: impl IntoIterator<Item = Point>) -> Self {
        Self(points.into_iter().flat_map(|point| [Segment::Move(point), Segment::Across(0.0)]).collect())
    }

    pub fn across(&mut self, start: Point, length: f64) -> &mut Self {
        self.push(Segment::Move(start)).push(Segment::Across(length))
    }

    pub fn down(&mut self, start: Point, length: f64) -> &mut Self {
        self.push(Segment::Move(start)).push(Segment::Down(length))
    }

    pub fn rectangle(&mut self, corner: Point, width: f64, height: f64) -> &mut Self {
        self.across(corner, width).push(Segment::Down(height)).push(Segment::Across(-width)).push(Segment::Close)
    }

    pub(super) fn marker((x, y): Point, shape: Shape, radius: f64) -> Self {
        let corners: &[Point] = match shape {
            Shape::Circle => return Self(vec![Segment::Circle { centre: (x, y), radius }]),
            Shape::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Shape::Diamond => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            Shape::Up => &[(0.0, -1.3), (1.25, 0.9), (-1.25, 0.9)],
            Shape::Down => &[(0.0, 1.3), (1.25, -0.9), (-1.25, -0.9)],
            Shape::Right => &[(1.3, 0.0), (-0.9, 1.25), (-0.9, -1.25)],
        };
        let mut path = Self::through(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius)));
        path.push(Segment::Close);
        path
    }
}
