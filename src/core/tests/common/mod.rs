use pfi_core::Result;
use pfi_core::runtime::Host;
use proptest::test_runner::{Config, RngSeed};

/// A host that never cancels.
pub struct Idle;

impl Host for Idle {
    fn poll(&self, _done: f64) -> Result<()> {
        Ok(())
    }
}

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
