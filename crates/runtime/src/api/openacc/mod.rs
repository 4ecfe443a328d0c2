//! The routines of `openacc.h`, each without its `acc_`.

pub mod data;
pub mod device;
pub mod queues;
