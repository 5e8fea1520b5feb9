scdoc = find_program('scdoc', native: true)
sed = find_program('sed', native: true)

pages = [
  'srt-admin.7',
  'srt-appliance.5',
  'srt-audit.5',
  'srt-control.7',
  'srt-ctl.1',
  'srt-decider.7',
  'srt-launch.1',
  'srt-library.3',
  'srt-metrics.7',
  'srt-proxy.1',
  'srt-settings.5',
]

foreach page : pages
  roff = custom_target(input: page + '.scd', output: page + '.roff', command: scdoc, feed: true, capture: true)
  # groff's man macros undo scdoc's .nh, and a search does not find a key or a flag that is hyphenated.
  custom_target(
    input: roff,
    output: page,
    command: [sed, 's/^[.]nh$/.nr HY 0/'],
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
