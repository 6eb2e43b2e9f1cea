"""The library and the command line, for pip. colcon builds from CMakeLists.txt instead."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

# Read by tensor_detector/interfaces.py.
MESSAGE_FOLDERS = {
    "tensor_detector.msg_files.tensor_detector": "msg",
    "tensor_detector.msg_files.vision_msgs": "tools/vision_msgs/msg",
}

setup(
    name="tensor-detector",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    maintainer=manifest.findtext("maintainer"),
    maintainer_email=manifest.find("maintainer").get("email"),
    python_requires=">=3.10",
    packages=[
        *find_namespace_packages(include=["tensor_detector*"], exclude=["*.__pycache__"]),
        *MESSAGE_FOLDERS,
    ],
    package_dir=MESSAGE_FOLDERS,
    include_package_data=True,
    # The floors admit what ROS 2 Humble (Ubuntu 22.04) has.
    install_requires=[
        "aiohttp>=3.8",
        "huggingface_hub>=0.23",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "onnx>=1.17",
        "onnxruntime>=1.23",
        "opencv-python-headless>=4.5",
        "pillow>=9.0",
        "platformdirs>=2.5",
        "pyfftw>=0.15",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "safetensors>=0.4",
        "scipy>=1.8",
        "threadpoolctl>=3.1",
    ],
    entry_points={"console_scripts": ["tensor-detector = tensor_detector.cli.main:main"]},
)
