//! Comparing predicted spans with true ones. An IoU equal to a threshold reaches it.

use crate::query;

pub type Span = [f64; 2];

/// QVHighlights scores this many predictions.
const MAX_RANKED: usize = 10;

pub fn iou(a: Span, b: Span) -> f64 {
    let [a, b] = [a, b].map(|[start, end]| query::Span { start, end });
    a.iou(b)
}

/// The time that both sides cover, over the time that either does. Two empty sides agree.
pub fn set_iou(predicted: &[Span], truth: &[Span]) -> f64 {
    let covered = |mut spans: Vec<Span>| {
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        spans
            .iter()
            .fold((0.0, f64::MIN), |(sum, reach), &[start, end]| {
                (sum + (end - start.max(reach)).max(0.0), end.max(reach))
            })
            .0
    };
    let union = covered([predicted, truth].concat());
    match union > 0.0 {
        true => ((covered(predicted.into()) + covered(truth.into()) - union) / union).max(0.0),
        false => f64::from(predicted.is_empty() && truth.is_empty()),
    }
}

/// Whether each prediction, in order, finds a true span that no earlier one has taken.
fn matches(predicted: &[Span], truth: &[Span], threshold: f64) -> Vec<bool> {
    let mut free = truth.to_vec();
    let mut take = |&span: &Span| {
        let best =
            (0..free.len()).max_by(|&a, &b| iou(span, free[a]).total_cmp(&iou(span, free[b])));
        best.filter(|&best| iou(span, free[best]) >= threshold)
            .map(|best| free.remove(best))
            .is_some()
    };
    predicted.iter().map(&mut take).collect()
}

/// Span by span, at an IoU of 0.5.
pub fn f1(predicted: &[Span], truth: &[Span]) -> f64 {
    let hits = matches(predicted, truth, 0.5).into_iter().filter(|&hit| hit).count();
    if predicted.is_empty() && truth.is_empty() {
        1.0
    } else {
        2.0 * hits as f64 / (predicted.len() + truth.len()) as f64
    }
}

/// The area under the precision-recall curve, precision made non-increasing, of the first ten
/// predictions ranked by their scores.
pub fn average_precision(predicted: &[(Span, f64)], truth: &[Span], threshold: f64) -> f64 {
    let mut ranked = predicted[..predicted.len().min(MAX_RANKED)].to_vec();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let hits = matches(&ranked.iter().map(|&(span, _)| span).collect::<Vec<_>>(), truth, threshold);
    let precision =
        |rank: usize| hits[..=rank].iter().filter(|&&hit| hit).count() as f64 / (rank + 1) as f64;
    let best_from = |rank: usize| (rank..hits.len()).map(precision).fold(0.0, f64::max);
    (0..hits.len()).filter(|&rank| hits[rank]).map(best_from).fold(0.0, |sum, area| sum + area)
        / truth.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_spans_are_merged_before_they_are_compared() {
        assert_eq!(
            set_iou(&[[2.0, 6.0], [0.0, 4.0], [20.0, 22.0]], &[[4.0, 8.0], [21.0, 21.5]]),
            0.25
        );
        assert_eq!(
            [set_iou(&[], &[]), set_iou(&[[1.0, 2.0]], &[]), set_iou(&[], &[[1.0, 2.0]])],
            [1.0, 0.0, 0.0]
        );
    }

    #[test]
    fn a_true_span_is_found_only_once() {
        let truth = [[0.0, 10.0], [20.0, 30.0], [50.0, 60.0]];
        let predicted = [([20.0, 25.0], 0.1), ([0.0, 10.0], 0.9), ([1.0, 10.0], 0.5)];
        assert_eq!(average_precision(&predicted, &truth, 0.5), (1.0 + 2.0 / 3.0) / 3.0);
        assert_eq!(average_precision(&predicted, &truth, 0.55), 1.0 / 3.0);
        assert_eq!(f1(&predicted.map(|(span, _)| span), &truth), 4.0 / 6.0);
    }
}
