//! This process's place among the MPI ranks of its node. The launcher's variables tell, so it is
//! known before `MPI_Init`, and without linking MPI.

use crate::host;
use std::sync::LazyLock;

/// The variables for the rank and the number of ranks: Open MPI's, MVAPICH's, MPICH's and Intel's,
/// then `srun`'s, which the others inherit when Slurm starts their daemons.
const LAUNCHERS: [(&str, &str); 4] = [
    ("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LocalRank {
    pub number: usize,
    count: usize,
}

pub fn local() -> Option<LocalRank> {
    static RANK: LazyLock<Option<LocalRank>> =
        LazyLock::new(|| LocalRank::read(|name| std::env::var(name).ok()));
    *RANK
}

/// The rank in `MPI_COMM_WORLD`, or among a Slurm step's tasks.
pub fn global() -> Option<u64> {
    let names = ["OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"];
    names.iter().find_map(|name| std::env::var(name).ok()?.parse::<u32>().ok()).map(u64::from)
}

impl LocalRank {
    fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        // Slurm lists the nodes, as in `2(x3),1`; the first stands for all.
        let leading = |name| variable(name)?.split(['(', ',']).next()?.parse::<usize>().ok();
        LAUNCHERS.iter().find_map(|&(number, count)| {
            Some(Self { number: leading(number)?, count: leading(count)?.max(1) })
        })
    }

    /// How many of the `available` cores are this rank's.
    pub fn share(self, available: usize) -> usize {
        let launcher = host::cores_in_mask(std::os::unix::process::parent_id());
        self.share_of(available, host::cores_in_mask(std::process::id()), launcher)
    }

    /// A rank whose mask is smaller than its launcher's is bound, perhaps along with others.
    fn share_of(self, available: usize, own_mask: usize, launcher_mask: usize) -> usize {
        let for_all = if own_mask < launcher_mask { launcher_mask } else { available };
        (for_all / self.count).clamp(1, available)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Option<LocalRank> {
        LocalRank::read(|name| Some(variables.iter().find(|pair| pair.0 == name)?.1.to_owned()))
    }

    #[test]
    fn mpi_wins_over_the_slurm_step_that_started_it() {
        let step = [("SLURM_LOCALID", "1"), ("SLURM_STEP_TASKS_PER_NODE", "2(x3),1")];
        assert_eq!(read(&step), Some(LocalRank { number: 1, count: 2 }));
        assert_eq!(read(&step[..1]), None);
        let mpi = [("OMPI_COMM_WORLD_LOCAL_RANK", "3"), ("OMPI_COMM_WORLD_LOCAL_SIZE", "4")];
        assert_eq!(read(&[step, mpi].concat()), Some(LocalRank { number: 3, count: 4 }));
    }

    #[test]
    fn ranks_share_the_cores_once() {
        let rank = LocalRank { number: 0, count: 4 };
        assert_eq!(rank.share_of(16, 16, 16), 4, "not bound");
        assert_eq!(rank.share_of(8, 8, 16), 4, "bound to a socket");
        assert_eq!(rank.share_of(4, 4, 16), 4, "bound to its own cores");
        assert_eq!(rank.share_of(1, 1, 16), 1, "bound to one core");
        assert_eq!(rank.share_of(2, 2, 2), 1, "more ranks than cores");
    }
}
