use coppice_worker::Resources;

/// What a node with 32 cores and 64 GiB leaves a job with these variables, in slots and MiB.
fn allocation(variables: &[(&str, &str)]) -> (usize, u64) {
    let node = Resources { slots: 32.try_into().unwrap(), memory: 64 << 30 };
    let variable = |name: &str| variables.iter().find(|&&(key, _)| key == name).map(|&(_, value)| value.to_owned());
    let Resources { slots, memory } = node.within_slurm_allocation(variable);
    (slots.get(), memory >> 20)
}

#[test]
fn a_slurm_allocation_sets_slots_and_memory() {
    assert_eq!(allocation(&[("SLURM_CPUS_PER_TASK", "4"), ("SLURM_MEM_PER_NODE", "6000")]), (4, 6000));
    assert_eq!(allocation(&[("SLURM_CPUS_PER_TASK", "4"), ("SLURM_MEM_PER_CPU", "500")]), (4, 2000));
    assert_eq!(allocation(&[("SLURM_CPUS_ON_NODE", "8"), ("SLURM_MEM_PER_CPU", "500")]), (8, 4000));
    assert_eq!(allocation(&[("SLURM_CPUS_ON_NODE", "8"), ("SLURM_CPUS_PER_TASK", "2")]), (2, 65536));
}

#[test]
fn the_machine_decides_where_slurm_is_silent_or_promises_more() {
    for value in ["0", "", "lots", "-1", "18446744073709551615"] {
        assert_eq!(allocation(&[("SLURM_CPUS_PER_TASK", value), ("SLURM_MEM_PER_NODE", value)]), (32, 65536));
    }
    assert_eq!(allocation(&[]), (32, 65536));
}
