//! Choosing where chapters start, among the places where something changes.

/// A change from this strength makes a chapter even past the usual number.
pub const STRONG: f32 = 0.8;
/// A weaker one only divides a chapter that is far too long.
pub const FAIR: f32 = 0.4;
const MOST_USUAL: f64 = 20.0;
/// In usual lengths.
const TOO_LONG: f64 = 2.5;
const TOO_SHORT: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    pub time: f64,
    /// From 0 to 1.
    pub strength: f32,
}

/// Two for half a minute, nine for ten minutes, and twenty from three quarters of an hour on.
pub fn usual_count(duration: f64) -> usize {
    (duration / 7.0).sqrt().round().clamp(1.0, MOST_USUAL) as usize
}

pub fn usual_length(duration: f64) -> f64 {
    duration / usual_count(duration) as f64
}

/// Each of `others` adds to the nearest of the `exact` changes within `reach`, or else stands alone.
pub fn joined(mut exact: Vec<Change>, others: Vec<Change>, reach: f64) -> Vec<Change> {
    let count = exact.len();
    for other in others {
        let distance = |own: &Change| (own.time - other.time).abs();
        let near = exact[..count].iter_mut().filter(|own| distance(own) <= reach);
        match near.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            Some(own) => own.strength = 1.0 - (1.0 - own.strength) * (1.0 - other.strength),
            None => exact.push(other),
        }
    }
    exact
}

/// The chapters' edges, from 0 to `duration`.
pub fn edges(changes: &[Change], duration: f64) -> Vec<f64> {
    let (count, length) = (usual_count(duration), usual_length(duration));
    let mut edges = vec![0.0, duration];
    let rounds = [(STRONG, 0.0, 2 * count), (FAIR, 0.0, count), (0.0, TOO_LONG, 2 * count)];
    for (weakest, shortest_divided, most) in rounds {
        while edges.len() <= most {
            // Of like changes, that which leaves the fewest scraps is best.
            let worth = |change: &Change| {
                let at = edges.partition_point(|&edge| edge < change.time);
                let (start, end) = (*edges.get(at.checked_sub(1)?)?, *edges.get(at)?);
                let shorter = (change.time - start).min(end - change.time) / length;
                let fits = shorter >= TOO_SHORT && end - start >= shortest_divided * length;
                let worth = (f64::from(change.strength) + 0.01) * shorter.min(1.0).powf(0.3);
                (fits && change.strength >= weakest).then_some((worth, at, change.time))
            };
            let best = changes.iter().filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, at, time)) = best else { break };
            edges.insert(at, time);
        }
    }
    edges
}
