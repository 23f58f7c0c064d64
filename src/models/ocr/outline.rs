//! The smallest rectangle around an outline.
//!
//! `rten_imageproc::min_area_rect` sorts points by a cosine in f32. That cannot order those along a
//! long, level edge, and the line then comes out flat. In whole numbers the hull is exact.

use rten_imageproc::{Point, PointF, RotatedRect, Vec2};

/// One of its sides lies along an edge of the hull. `None` for a single point.
pub fn min_area_rect(outline: &[Point]) -> Option<RotatedRect> {
    let hull = convex_hull(outline);
    let vector = |point: &Point| Vec2::from_yx(point.y as f32, point.x as f32);
    let along_edge = |(from, to): (&Point, &Point)| {
        let along = (vector(to) - vector(from)).normalized();
        let up = along.perpendicular();
        let extent = |axis: Vec2| {
            let reaches = hull.iter().map(|point| vector(point).dot(axis));
            let (low, high) = reaches.fold((f32::MAX, f32::MIN), |(a, b), x| (a.min(x), b.max(x)));
            (axis * low.midpoint(high), high - low)
        };
        let ((sideways, width), (upwards, height)) = (extent(along), extent(up));
        let centre = sideways + upwards;
        RotatedRect::new(PointF::from_yx(centre.y, centre.x), up, width, height)
    };
    let edges = hull.iter().zip(hull.iter().cycle().skip(1));
    edges.map(along_edge).min_by(|a, b| a.area().total_cmp(&b.area()))
}

/// Andrew's monotone chain.
fn convex_hull(outline: &[Point]) -> Vec<Point> {
    let mut points = outline.to_vec();
    points.sort_unstable_by_key(|point| (point.x, point.y));
    points.dedup();
    let half = |points: &mut dyn Iterator<Item = &Point>| {
        let mut chain: Vec<Point> = Vec::new();
        for &next in points {
            while let [.., a, b] = chain[..]
                && (b.x - a.x) * (next.y - a.y) <= (b.y - a.y) * (next.x - a.x)
            {
                chain.pop();
            }
            chain.push(next);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_ragged_lines_are_enclosed_tightly_at_any_slope() {
        let mut random = fastrand::Rng::with_seed(1);
        for slope in [0.0, 0.003, -0.2, 1.0].repeat(50) {
            let (length, mut ragged) = (random.i32(100..900), [0, 0]);
            let column = |x: i32| {
                ragged =
                    ragged.map(|own| if random.u8(..40) == 0 { random.i32(0..3) } else { own });
                let y = (x as f32 * slope) as i32;
                [Point::from_yx(y - ragged[0], x), Point::from_yx(y + 10 + ragged[1], x)]
            };
            let outline: Vec<Point> = (0..length).flat_map(column).collect();
            let found = min_area_rect(&outline).unwrap().expanded(0.1, 0.1);
            let holds = |at: &Point| found.contains(PointF::from_yx(at.y as f32, at.x as f32));
            assert!(outline.iter().all(holds) && found.width().min(found.height()) < 16.0);
        }
        assert!(min_area_rect(&[Point::from_yx(3, 4); 2]).is_none());
    }
}
