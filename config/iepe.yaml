# Two IEPE accelerometers on one two-channel interface, one on each bearing of a pump.

mqtt: {host: broker.example.org}

sensors:
  interface:
    type: audio
    device: "USB Audio"
    rate: 48000
    full_scale_volts: 10.0             # the interface's peak input
    sensitivity_mv_per_g: [98.7, 101.2] # from each accelerometer's calibration sheet

machines:
  pump:
    rpm: 2950
    points:
      drive_end:
        sensor: interface
        channels: [0]
        thresholds: &limits
          rms_g: {warning: 1.5, alarm: 3.0}
          kurtosis: {warning: 6}       # 3 when sound; impacts raise it
      free_end:
        sensor: interface
        channels: [1]
        thresholds: *limits
