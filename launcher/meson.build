# The part that knows nothing of Linux.
launcher_library = static_library(
  'launcher',
  'additions.cpp',
  'advice.cpp',
  'options.cpp',
  'plan/certificates.cpp',
  'plan/credentials.cpp',
  'plan/entries.cpp',
  'plan/environment.cpp',
  'plan/file_plan.cpp',
  'plan/files.cpp',
  'plan/glob.cpp',
  'plan/network_plan.cpp',
  'plan/plan.cpp',
  'plan/proxy_plan.cpp',
  'plan/rules.cpp',
  'plan/search.cpp',
  'refused_write.cpp',
  'updates.cpp',
  dependencies: [policy, libmd],
)
launcher = declare_dependency(link_with: launcher_library, dependencies: policy)

linux_library = static_library(
  'launcher_linux',
  'linux/attachment.cpp',
  'linux/caller.cpp',
  'linux/command.cpp',
  'linux/control_input.cpp',
  'linux/directory_watch.cpp',
  'linux/doctor.cpp',
  'linux/guards.cpp',
  'linux/host_files.cpp',
  'linux/init.cpp',
  'linux/landlock.cpp',
  'linux/mount.cpp',
  'linux/netlink.cpp',
  'linux/network.cpp',
  'linux/outbox.cpp',
  'linux/pipe_feed.cpp',
  'linux/privileges.cpp',
  'linux/process.cpp',
  'linux/proxies.cpp',
  'linux/proxy_link.cpp',
  'linux/proxy_process.cpp',
  'linux/redirect.cpp',
  'linux/root.cpp',
  'linux/scaffold.cpp',
  'linux/seccomp.cpp',
  'linux/stand_ins.cpp',
  'linux/streams.cpp',
  'linux/supervisor.cpp',
  'linux/terminal.cpp',
  'linux/trust.cpp',
  'linux/violation_report.cpp',
  'linux/write_calls.cpp',
  'linux/write_watch.cpp',
  dependencies: [launcher, seccomp, threads],
)
launcher_linux = declare_dependency(link_with: linux_library, dependencies: launcher)

# With no dynamic loader to wait for, a launch is a third faster. The sanitizers need one.
link_statically = get_option('b_sanitize') == 'none'

srt_launch = executable(
  'srt-launch',
  'main.cpp',
  'relay.cpp',
  dependencies: launcher_linux,
  link_args: link_statically ? ['-static-pie'] : [],
  install: true,
)

# The reference's name for it.
custom_target('srt', output: 'srt', command: ['ln', '-sf', 'srt-launch', '@OUTPUT@'], depends: srt_launch, build_by_default: true)
install_symlink('srt', pointing_to: 'srt-launch', install_dir: get_option('bindir'))
