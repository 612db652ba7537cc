//! Finds three clusters in 30,000 points, by Lloyd's algorithm.

use ferrule::{compile, key, random, Array, DType, Device, Result};

const POINTS: usize = 10_000; // In each cluster.

fn main() -> Result<()> {
    let truth = Array::from_slice(&[-4.0f32, 0.0, 4.0, 1.0, 0.0, 6.0], &[3, 2])?;
    let seed = Array::random_key(0);
    let points = random::normal(&seed, &[POINTS, 3, 2], &truth, 1.0, DType::Float32);
    let points = points.reshape(&[3 * POINTS, 2]);
    points.eval()?;

    let clusters = Array::arange(0, 3, 1, DType::Int64);
    let step = compile(|[points, centres]| {
        let distances = (points.expand_dims(1) - centres).square().sum(-1, false);
        let members = distances.argmin(-1, true).equal(&clusters).expand_dims(-1);
        (&members * points.expand_dims(1)).sum(0, false) / members.sum(0, false)
    });

    let mut centres = points.index(key![..3]);
    for _ in 0..10 {
        centres = step([&points, &centres])?;
    }
    println!("Centres, on {}:", Device::default().info()?.description);
    for centre in centres.to_vec::<f32>()?.chunks(2) {
        println!("{centre:5.2?}");
    }
    Ok(())
}
