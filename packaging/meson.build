# All that is installed besides the programs, the library and the man pages.
prefix = get_option('prefix')
data_dir = get_option('datadir') / 'srt'
doc_dir = get_option('datadir') / 'doc/srt'
settings_file = prefix / get_option('sysconfdir') / 'srt/proxy.yaml'
paths = {'bindir': prefix / get_option('bindir'), 'settings': settings_file}

unit_dir = 'lib/systemd/system'  # Not libdir, which may name an architecture.
configure_file(input: 'systemd/srt-proxy.service.in', output: '@BASENAME@', configuration: paths, install_dir: unit_dir)
install_data('systemd/srt-proxy.socket', install_dir: unit_dir)
install_data('systemd/proxy.yaml', install_dir: data_dir)
meson.add_install_script('install-if-absent.sh', files('systemd/proxy.yaml'), settings_file)

# Not in /etc/apparmor.d, where it would keep AppArmor 3 from starting.
configure_file(
  input: 'apparmor/srt-launch.in',
  output: '@BASENAME@',
  configuration: paths,
  install_dir: data_dir / 'apparmor',
)

completion_dir = get_option('datadir') / 'bash-completion/completions'
install_data('bash/completion.sh', rename: 'srt', install_dir: completion_dir)
foreach name : ['srt-ctl', 'srt-launch', 'srt-proxy']
  install_symlink(name, pointing_to: 'srt', install_dir: completion_dir)
endforeach

install_symlink('srt.1', pointing_to: 'srt-launch.1', install_dir: get_option('mandir') / 'man1')

install_data('srt-settings.schema.json', 'srt-admin.openapi.json', install_dir: data_dir)
install_subdir('container', install_dir: data_dir)
install_subdir('kubernetes', install_dir: data_dir)
install_subdir('profiles', exclude_files: 'embed.sh', install_dir: data_dir)  # To read: the programs have their own.
install_subdir('grafana', install_dir: data_dir)
install_subdir('prometheus', exclude_files: 'alerts_test.yml', install_dir: data_dir)

# Laid out as in the source, so that the guides' links to examples and data hold.
install_data('../README.md', '../CHANGELOG.md', install_dir: doc_dir)
install_subdir('../docs', exclude_files: 'examples/demo.sh', install_dir: doc_dir)
install_data('../decider/example.py', install_dir: doc_dir / 'decider')
install_symlink('packaging', pointing_to: '../../srt', install_dir: doc_dir)
