# shellcheck shell=bash disable=SC2034,SC2154 # bench/parts/applications.sh uses what is set here, and bench/run sets the rest
# Input files and command lines for the real applications that bench/parts/applications.sh measures. Each function
# input_NAME takes a size, "short" or "long" (about ten seconds on two cores), and a number of ranks. It writes the
# input to the working directory, and sets three variables:
#
#   job                the command, which is empty if the application is not installed
#   mpi                the MPI that the application was built for: mpich or openmpi
#   counted_function   an MPI function that the application calls equally often in every run

applications=(lammps-dumps lammps-small miniamr hpcc nwchem flash-io)
declare -A titles=([lammps-dumps]='LAMMPS, dumps' [lammps-small]='LAMMPS, small' [miniamr]=miniAMR [hpcc]=HPCC
    [nwchem]=NWChem [flash-io]=FLASH-IO)

# use_program MPI COUNTED_FUNCTION PROGRAM ARGUMENT...
use_program() {
    mpi=$1 counted_function=$2 job=()
    ! command -v "$3" >/dev/null || job=("$(realpath -s "$(command -v "$3")")" "${@:4}")
}

# by_size SIZE SHORT LONG
by_size() {
    if [[ $1 == short ]]; then echo "$2"; else echo "$3"; fi
}

# melt CELLS STEPS [LINE...]: a Lennard-Jones crystal of 4 * CELLS^3 atoms melts.
melt() {
    printf '%s\n' 'units lj' 'atom_style atomic' 'lattice fcc 0.8442' "region cube block 0 $1 0 $1 0 $1" \
        'create_box 1 cube' 'create_atoms 1 box' 'mass 1 1.0' 'velocity all create 3.0 4711 loop geom' \
        'pair_style lj/cut 2.5' 'pair_coeff 1 1 1.0 1.0' 'neigh_modify every 20 delay 0 check no' 'fix move all nve' \
        "${@:3}" "run $2" >melt.in
    use_program openmpi MPI_Send lmp -in melt.in -log none -screen none
}

input_lammps-dumps() {
    melt 16 "$(by_size "$1" 150 2200)" 'dump atoms all atom 5 melt.dump' 'restart 50 melt.*.restart'
}

input_lammps-small() {
    melt 6 "$(by_size "$1" 8000 68000)"
}

# lammps_in_a_third [LINE...]: the atoms fill one third of a long box, and LAMMPS prints its own table of times.
lammps_in_a_third() {
    printf '%s\n' 'units lj' 'atom_style atomic' 'processors * 1 1' 'boundary f p p' 'lattice fcc 0.8442' \
        'region box block 0 48 0 14 0 14' 'create_box 1 box' 'region third block 0.5 15.9 0 14 0 14' \
        'create_atoms 1 region third' 'mass 1 1.0' 'velocity all create 0.7 4711 loop geom' 'pair_style lj/cut 2.5' \
        'pair_coeff 1 1 1.0 1.0' 'neigh_modify every 20 delay 0 check no' 'fix move all nve' \
        'fix walls all wall/reflect xlo EDGE xhi EDGE' "$@" 'run 1000' >third.in
    use_program openmpi MPI_Allreduce lmp -in third.in -log none
}

input_lammps-third() { lammps_in_a_third; }
input_lammps-balanced() { lammps_in_a_third 'balance 1.0 shift x 20 1.0'; }
input_miniamr-unbalanced() { input_miniamr "$@" && job+=(${job:+--stages_per_ts 200 --lb_opt 0}); }
input_miniamr-balanced() { input_miniamr "$@" && job+=(${job:+--stages_per_ts 200}); }

# A sphere moves through the mesh, which is refined around it.
input_miniamr() {
    local shape=(--npx 2 --stages_per_ts "$(by_size "$1" 40 1100)" --num_tsteps 80)
    (($2 == 2)) || shape=(--npx 4 --npy 2 --npz 2 --stages_per_ts 4 --num_tsteps 40)
    use_program mpich MPI_Isend "${MINIAMR-}" --num_refine 3 --max_blocks 2000 --nx 4 --ny 4 --nz 4 --num_vars 4 \
        --num_objects 1 --object 2 0 -1.1 -1.1 -1.1 0.03 0.03 0.03 1.5 1.5 1.5 0 0 0 "${shape[@]}"
}

# HPCC reads the first word of each line.
input_hpcc() {
    printf '%s\n' 'HPCC on a grid of 1 x 2' '' unused '8 output to hpccoutf.txt' 1 "$(by_size "$1" 500 3600) order" \
        1 '80 block size' '0 by rows' 1 '1 row' '2 columns' '16.0 threshold' 1 '2 right-looking panels' 1 \
        '4 smallest panel' 1 '2 subpanels' 1 '1 Crout recursion' 1 '1 modified ring' 1 '1 lookahead' '2 mixed swapping' \
        '64 its threshold' '0 L transposed' '0 U transposed' '1 equilibration' '8 alignment' '' \
        '0 further orders for PTRANS' 0 '0 further block sizes' 0 >hpccinf.txt
    use_program openmpi MPI_Comm_split hpcc
}

# The MP2 gradient of two molecules of water.
input_nwchem() {
    printf '%s\n' 'start dimer' 'geometry units angstrom noautosym' \
        'O -1.551 -0.115 0.000' 'H -1.934 0.763 0.000' 'H -0.600 0.041 0.000' \
        'O 1.351 0.111 0.000' 'H 1.680 -0.374 -0.759' 'H 1.680 -0.374 0.759' end \
        basis "O library $(by_size "$1" cc-pvdz cc-pvtz)" "H library $(by_size "$1" cc-pvdz aug-cc-pvdz)" end \
        'task mp2 gradient' >dimer.nw
    export ARMCI_USE_WIN_ALLOCATE=0
    use_program mpich MPI_Barrier nwchem.mpich dimer.nw
}

# Its size is fixed when it is compiled.
input_flash-io() {
    use_program mpich MPI_Allreduce "$(by_size "$1" "${FLASH_IO-}" "${FLASH_IO_LONG-}")" -q -f ./flash_
}
