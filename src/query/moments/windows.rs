//! The stretches of a curve that stand out, by a scan statistic.

use std::ops::Range;

use crate::query::span::Span;

/// Where the curve says little, a window tends to last about this many seconds, as an action does.
const USUAL_SECONDS: f64 = 10.0;
/// A window whose mean is this far above the baseline leaves no doubt about its edges.
const CLEAR: f64 = 2.0;
/// Otherwise each rival is taken to be right with odds of `exp(SHARPNESS * merit)`.
const SHARPNESS: f64 = 2.0;
/// These two bound the work on a long video.
const MAX_RIVALS: usize = 256;
const MAX_POINTS: usize = 512;

/// A step of the curve. Each starts where the one before it ends.
pub struct Point {
    pub span: Span,
    pub value: f64,
}

#[derive(Clone)]
pub struct Window {
    pub points: Range<usize>,
    pub span: Span,
    area: f64,
    merit: f64,
}

/// Gives windows that share no point, best first. The first is given however flat the curve.
///
/// A window's merit is its area above the baseline over the root of its length, which is how far its
/// mean stands out of the noise, less a log-normal prior on that length.
pub struct Windows<'a> {
    points: &'a [Point],
    /// The area above the baseline before each point, and after the last.
    areas: Vec<f64>,
    /// The runs of points that are not yet taken, each with its best window.
    free: Vec<(Range<usize>, Window)>,
}

impl<'a> Windows<'a> {
    /// The baseline is the curve's mean, but no more than `depth` under its peak: in a long video most
    /// of what is above the mean has nothing to do with the query.
    pub fn new(points: &'a [Point], depth: f64) -> Self {
        let length: f64 = points.iter().map(|point| point.span.duration()).sum();
        let area: f64 = points.iter().map(|point| point.value * point.span.duration()).sum();
        let peak = points.iter().map(|point| point.value).fold(f64::MIN, f64::max);
        let baseline = (area / length).max(peak - depth);
        let mut areas = vec![0.0];
        for (at, point) in points.iter().enumerate() {
            areas.push(areas[at] + (point.value - baseline) * point.span.duration());
        }
        let mut windows = Self { points, areas, free: Vec::new() };
        let best = windows.best_in(0..points.len()).or_else(|| windows.window(0..points.len()));
        windows.free.extend(best.map(|best| (0..points.len(), best)));
        windows
    }

    /// Among faint windows it takes the one that overlaps its rivals most, which is minimum Bayes risk
    /// decoding under IoU.
    fn best_in(&self, run: Range<usize>) -> Option<Window> {
        let mut rivals: Vec<Window> = Vec::new();
        let keep_best = |rivals: &mut Vec<Window>| {
            rivals.sort_by(|a, b| b.merit.total_cmp(&a.merit));
            rivals.truncate(MAX_RIVALS);
        };
        for first in run.clone() {
            let ends = first + 1..=run.end.min(first + MAX_POINTS);
            let raised = ends.filter(|&end| self.areas[end] > self.areas[first]);
            rivals.extend(raised.filter_map(|end| self.window(first..end)));
            if rivals.len() > 4 * MAX_RIVALS {
                keep_best(&mut rivals);
            }
        }
        keep_best(&mut rivals);
        let best = rivals.first()?;
        if best.area >= CLEAR * best.span.duration() {
            return Some(best.clone());
        }
        let odds = |rival: &Window| (SHARPNESS * (rival.merit - best.merit)).exp();
        let odds: Vec<f64> = rivals.iter().map(odds).collect();
        let expected_iou = |window: &Window| -> f64 {
            rivals.iter().zip(&odds).map(|(rival, odds)| odds * window.span.iou(rival.span)).sum()
        };
        let scored = rivals.iter().map(|window| (window, expected_iou(window)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(window, _)| window.clone())
    }

    fn window(&self, points: Range<usize>) -> Option<Window> {
        let own = &self.points[points.clone()];
        let span = Span { start: own.first()?.span.start, end: own.last()?.span.end };
        let (area, length) =
            (self.areas[points.end] - self.areas[points.start], span.end - span.start);
        let merit = area / length.sqrt() - (length / USUAL_SECONDS).ln().powi(2);
        Some(Window { points, span, area, merit })
    }
}

impl Iterator for Windows<'_> {
    type Item = Window;

    fn next(&mut self) -> Option<Window> {
        let merit = |at: &usize| self.free[*at].1.merit;
        let best = (0..self.free.len()).max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        let (run, window) = self.free.swap_remove(best);
        for rest in [run.start..window.points.start, window.points.end..run.end] {
            let best = self.best_in(rest.clone());
            self.free.extend(best.map(|best| (rest, best)));
        }
        Some(window)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The curve has a value for each second.
    fn windows(seconds: usize, value: impl Fn(usize) -> f64) -> Vec<(f64, f64)> {
        let point = |at| Point { span: (at as f64, at as f64 + 1.0).into(), value: value(at) };
        let points: Vec<Point> = (0..seconds).map(point).collect();
        Windows::new(&points, 4.0).map(|window| (window.span.start, window.span.end)).collect()
    }

    #[test]
    fn a_window_bridges_a_dip_and_outranks_a_lone_peak() {
        let curve = |at| match at {
            14 => 0.0,
            10..20 => 3.0,
            40 => 3.5,
            _ => 0.0,
        };
        let found = windows(60, curve);
        assert_eq!(found[0], (10.0, 20.0));
        assert!(found[1].0 <= 40.0 && 41.0 <= found[1].1, "{found:?}");
    }

    #[test]
    fn a_faint_peak_gets_a_window_of_a_usual_length() {
        let (start, end) = windows(40, |at| if (19..21).contains(&at) { 1.0 } else { 0.0 })[0];
        assert!(
            start < 19.0 && end > 21.0 && (5.0..15.0).contains(&(end - start)),
            "{start} {end}"
        );
    }

    #[test]
    fn a_clear_match_keeps_its_own_length_and_a_faint_one_is_no_moment() {
        let curve = |at| match at {
            100..102 | 300..390 => 3.0,
            500..560 => -3.0,
            _ => -8.0,
        };
        assert_eq!(windows(600, curve), [(300.0, 390.0), (100.0, 102.0)]);
    }

    #[test]
    fn a_flat_curve_is_one_window() {
        assert_eq!(windows(30, |_| 1.0), [(0.0, 30.0)]);
        assert_eq!(windows(0, |_| 1.0), []);
    }
}
