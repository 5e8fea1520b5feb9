public_headers = include_directories('.')
install_headers(
  'srt/callbacks.hpp',
  'srt/command.hpp',
  'srt/common.hpp',
  'srt/config.hpp',
  'srt/srt.hpp',
  'srt/violations.hpp',
  subdir: 'srt',
)
