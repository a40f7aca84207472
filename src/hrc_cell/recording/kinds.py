"""The message types that this package looks into, by their names in a bag."""

ARM_STATUS = "hrc_cell/msg/ArmStatus"
SAFETY_STATE = "hrc_cell/msg/SafetyState"
STEP_LOG = "hrc_cell/msg/StepLog"
JOINT_STATE = "sensor_msgs/msg/JointState"
POSE = "geometry_msgs/msg/PoseStamped"
SCAN = "sensor_msgs/msg/LaserScan"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
WRENCH = "geometry_msgs/msg/WrenchStamped"
PICK_PLACE = "hrc_cell/msg/PickPlaceStatus"
SIM_TRUTH = "hrc_cell/msg/SimTruth"
TELEOP_STATE = "hrc_cell/msg/TeleopState"

MISFIT = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What looking into a message can raise, if its type has one of these names and other fields."""
