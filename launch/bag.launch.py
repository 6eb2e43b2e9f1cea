"""Plays a bag into the nodes, in simulated time. Takes the arguments of camera.launch.py too."""

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

CAMERA = PathJoinSubstitution([FindPackageShare("tensor_detector"), "launch", "camera.launch.py"])


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 2 or ROS 1 bag; or a video."),
            DeclareLaunchArgument(
                "topic", default_value="", description="The bag's image topic, if it has several."
            ),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playing."),
            IncludeLaunchDescription(CAMERA, launch_arguments=[("use_sim_time", "true")]),
            Node(
                package="tensor_detector",
                executable="player",
                namespace=LaunchConfiguration("namespace"),
                parameters=[
                    {
                        "input": ParameterValue(LaunchConfiguration("bag"), value_type=str),
                        "topic": ParameterValue(LaunchConfiguration("topic"), value_type=str),
                        "rate": ParameterValue(LaunchConfiguration("rate"), value_type=float),
                        "clock": True,
                    }
                ],
                remappings=[("image", LaunchConfiguration("image"))],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
