//! Starting and stopping workers over ssh and Slurm.
