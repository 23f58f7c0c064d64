//! Arithmetic on embeddings and other long rows of numbers.

use rten_simd::{Isa, SimdOp};

/// Independent partial sums, which lets the compiler use vector instructions.
const LANES: usize = 16;

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub fn add(sum: &mut [f32], other: &[f32]) {
    sum.iter_mut().zip(other).for_each(|(sum, x)| *sum += x);
}

/// Scales to length one, so that a dot product is a cosine.
pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
    vector
}

/// The unit vector in the direction of the mean.
pub fn centre<V: AsRef<[f32]>>(vectors: impl IntoIterator<Item = V>) -> Vec<f32> {
    let mut sum = Vec::new();
    for vector in vectors {
        sum.resize(vector.as_ref().len(), 0.0);
        add(&mut sum, vector.as_ref());
    }
    unit(sum)
}

/// Runs a plain loop compiled for the widest vectors that this CPU has. It must be inlined for that.
#[inline(always)]
pub fn vectorised(work: impl FnOnce()) {
    struct Loop<F>(F);

    impl<F: FnOnce()> SimdOp for Loop<F> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            self.0();
        }
    }

    Loop(work).dispatch();
}
