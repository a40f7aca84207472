"""Manual work, a fenceless industrial robot and a cobot, compared by net present value.

After Schneider et al., "Hybrid Workstations: A Simultaneous Planning Method for Economic-oriented
Selection between Industrial and Collaborative Robots". Its interface is `hrc plan economics`.
"""
