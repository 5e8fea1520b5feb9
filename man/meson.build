scdoc = find_program('scdoc', native: true)

pages = [
  'srt-appliance.5',
  'srt-audit.5',
  'srt-control.7',
  'srt-decider.7',
  'srt-launch.1',
  'srt-library.3',
  'srt-metrics.7',
  'srt-proxy.1',
  'srt-settings.5',
]

foreach page : pages
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
