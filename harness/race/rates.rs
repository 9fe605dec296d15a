//! How often a race goes wrong, and what follows from that.

/// The wrong tries of one heat share their connections, their threads and their moment, so only
/// heats count as independent evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub tries: u64,
    pub wrong: u64,
    pub wrong_heats: u64,
    pub undecided: u64,
}

impl Rate {
    /// So many tries go wrong at least once, 99 times in 100. That still holds if the rate is at
    /// the low end of what was measured, and a third of that on another day.
    pub fn tries_to_show(&self) -> u64 {
        const MOST: u64 = 1_000_000;
        // The lower 95% bound on the mean of a Poisson count, by Wilson and Hilferty.
        let heats = self.wrong_heats.max(1) as f64;
        let fewest = heats * (1.0 - 1.0 / (9.0 * heats) - 1.645 / (3.0 * heats.sqrt())).powi(3);
        let needed = 3.0 * 100f64.ln() * self.tries as f64 / fewest;
        let mut round = (3..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        round.find(|&tries| tries as f64 >= needed).unwrap_or(MOST)
    }

    /// How many tries it takes to go wrong once, on average.
    pub fn tries_per_heat_gone_wrong(&self) -> u64 {
        self.tries / self.wrong_heats.max(1)
    }

    /// Whether it goes wrong more often than `other`, beyond a chance of one in a thousand.
    pub fn exceeds(&self, other: &Rate) -> bool {
        let share = self.tries as f64 / (self.tries + other.tries).max(1) as f64;
        let all = self.wrong_heats + other.wrong_heats;
        // The chance that the other would get no more of them than it did, if the rates were equal.
        let terms = (0..=other.wrong_heats).scan(share.powi(all as i32), |term, got| {
            let own = *term;
            *term *= (all - got) as f64 / (got + 1) as f64 * (1.0 - share) / share;
            Some(own)
        });
        terms.sum::<f64>() < 0.001
    }
}
