# Needs no sensor and no broker: lwagent run -c config/simulator.yaml

name: trial
mqtt: {embedded: true, port: 1883}

sensors:
  virtual: {type: simulator, rpm: 1480, fault: outer_race, onset_s: 10, growth_s: 30}

machines:
  fan:
    rpm: 1480
    points:
      drive_end:
        sensor: virtual
        bearing: "6205"
        thresholds:
          rms_g: {warning: 0.2, alarm: 0.4}
