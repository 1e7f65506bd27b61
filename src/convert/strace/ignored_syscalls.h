/* The system calls that an import leaves out on purpose. Each name is followed by a space. A call on a file that is
 * listed neither here nor in syscall_table.c is reported as not understood. */
#pragma once

/* These act on files but move no data, and the tracer does not record them either. */
static const char UNTRACED_SYSCALLS[] =
    "acct cachestat chown chown32 fanotify_mark fchown fchown32 fchownat fgetxattr file_getattr file_setattr "
    "finit_module flistxattr fremovexattr fsetxattr futimesat getxattr getxattrat inotify_add_watch lchown lchown32 "
    "lgetxattr listxattr listxattrat llistxattr lremovexattr lsetxattr mknod mknodat name_to_handle_at quotactl "
    "quotactl_fd readlink readlinkat removexattr removexattrat setxattr setxattrat utime utimensat utimensat_time64 "
    "utimes ";

/* These never act on a file. Without this list, the 1 in kill(1, SIGHUP) could be taken for a file descriptor. */
static const char SYSCALLS_WITHOUT_FILES[] =
    "_newselect accept accept4 add_key adjtimex alarm arch_prctl bind bpf brk cacheflush capget capset clock_adjtime "
    "clock_adjtime64 clock_getres clock_getres_time64 clock_gettime clock_gettime64 clock_nanosleep "
    "clock_nanosleep_time64 clock_settime clock_settime64 connect delete_module epoll_create epoll_create1 epoll_ctl "
    "epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 fanotify_init fsconfig fsmount fsopen futex futex_requeue "
    "futex_time64 futex_wait futex_waitv futex_wake get_mempolicy get_robust_list get_thread_area get_tls getcpu "
    "getegid getegid32 geteuid geteuid32 getgid getgid32 getgroups getgroups32 getitimer getpeername getpgid getpgrp "
    "getpid getppid getpriority getrandom getresgid getresgid32 getresuid getresuid32 getrlimit getrusage getsid "
    "getsockname getsockopt gettid gettimeofday getuid getuid32 init_module inotify_init inotify_init1 "
    "inotify_rm_watch io_cancel io_destroy io_getevents io_pgetevents io_pgetevents_time64 io_setup io_uring_register "
    "ioperm iopl ioprio_get ioprio_set ipc kcmp kexec_load keyctl kill landlock_add_rule landlock_create_ruleset "
    "landlock_restrict_self listen listmount listns lsm_get_self_attr lsm_list_modules lsm_set_self_attr madvise "
    "map_shadow_stack mbind membarrier migrate_pages mincore mlock mlock2 mlockall modify_ldt move_pages mprotect "
    "mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedreceive_time64 mq_timedsend mq_timedsend_time64 "
    "mq_unlink mremap mseal msgctl msgget msgrcv msgsnd msync munlock munlockall munmap nanosleep nice pause "
    "perf_event_open personality pidfd_getfd pidfd_open pidfd_send_signal pipe pipe2 pkey_alloc pkey_free "
    "pkey_mprotect poll ppoll ppoll_time64 prctl prlimit64 process_madvise process_mrelease process_vm_readv "
    "process_vm_writev pselect6 pselect6_time64 ptrace reboot recv recvfrom recvmmsg recvmmsg_time64 recvmsg "
    "remap_file_pages request_key restart_syscall riscv_flush_icache riscv_hwprobe rseq rseq_slice_yield rt_sigaction "
    "rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64 "
    "rt_tgsigqueueinfo s390_guarded_storage s390_pci_mmio_read s390_pci_mmio_write s390_runtime_instr s390_sthyi "
    "sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam sched_getscheduler "
    "sched_rr_get_interval sched_rr_get_interval_time64 sched_setaffinity sched_setattr sched_setparam "
    "sched_setscheduler sched_yield seccomp select semctl semget semop semtimedop semtimedop_time64 send sendmmsg "
    "sendmsg sendto set_mempolicy set_mempolicy_home_node set_robust_list set_thread_area set_tid_address set_tls "
    "setdomainname setfsgid setfsgid32 setfsuid setfsuid32 setgid setgid32 setgroups setgroups32 sethostname "
    "setitimer setns setpgid setpriority setregid setregid32 setresgid setresgid32 setresuid setresuid32 setreuid "
    "setreuid32 setrlimit setsid setsockopt settimeofday setuid setuid32 sgetmask shmat shmctl shmdt shmget shutdown "
    "sigaction sigaltstack signal signalfd signalfd4 sigpending sigprocmask sigreturn sigsuspend socket socketcall "
    "socketpair ssetmask statmount stime subpage_prot swapcontext sync sysfs sysinfo syslog tee tgkill time "
    "timer_create timer_delete timer_getoverrun timer_gettime timer_gettime64 timer_settime timer_settime64 "
    "timerfd_create timerfd_gettime timerfd_gettime64 timerfd_settime timerfd_settime64 times tkill ugetrlimit umask "
    "uname unshare uprobe uretprobe userfaultfd ustat vhangup vmsplice wait4 waitid waitpid ";
