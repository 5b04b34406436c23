# Nav2 for a car-like vehicle, with path_tracker in place of controller_server.
# nav2.launch.py fills in the variables. To change anything else, pass a copy as nav2_params_file.
#
# There is no velocity_smoother: it clips the speed but not the yaw rate, which tightens every bend.
/**/bt_navigator:
  ros__parameters:
    global_frame: map
    robot_base_frame: $(var base_frame)
    odom_topic: $(var odom_topic)
    # In ms. rclpy needs longer than Nav2's usual 20 to accept a path of 1,000 poses.
    default_server_timeout: 1000
    default_cancel_timeout: 1000
    wait_for_service_timeout: 10000
    default_nav_to_pose_bt_xml: $(find-pkg-share path_tracker)/config/nav2/navigate_to_pose.xml
    default_nav_through_poses_bt_xml: $(find-pkg-share path_tracker)/config/nav2/navigate_through_poses.xml

/**/planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    planner_plugins: [GridBased]
    GridBased:
      plugin: $(var planner)
      motion_model_for_search: $(var motion_model)
      minimum_turning_radius: $(var turning_radius)
      analytic_expansion_max_length: $(var manoeuvre_length)
      lookup_table_size: $(var manoeuvre_length)
      smooth_path: false  # the smoother does not keep to the turning radius

/**/global_costmap:
  ros__parameters:
    global_frame: map
    robot_base_frame: $(var base_frame)
    footprint: '$(var footprint)'
    footprint_padding: $(var footprint_padding)
    update_frequency: 2.0
    track_unknown_space: true
    plugins: [static_layer, obstacle_layer, inflation_layer]
    static_layer:
      plugin: nav2_costmap_2d::StaticLayer
      map_subscribe_transient_local: true
    obstacle_layer:
      plugin: nav2_costmap_2d::ObstacleLayer
      observation_sources: scan
      scan:
        topic: $(var full_scan_topic)
        data_type: LaserScan
        marking: true
        clearing: true
        inf_is_valid: true
        max_obstacle_height: 3.0
        obstacle_max_range: 15.0
        raytrace_max_range: 16.0
    inflation_layer:
      plugin: nav2_costmap_2d::InflationLayer
      inflation_radius: $(var inflation_radius)
      cost_scaling_factor: $(var cost_scaling_factor)

/**/collision_monitor:
  ros__parameters:
    base_frame_id: $(var base_frame)
    odom_frame_id: $(var odom_frame)
    cmd_vel_in_topic: cmd_vel_nav
    cmd_vel_out_topic: $(var drive_topic)
    enable_stamped_cmd_vel: $(var stamped)
    transform_tolerance: 0.2
    source_timeout: 1.0
    polygons: [FootprintApproach]
    FootprintApproach:
      type: polygon
      action_type: approach
      # Nav2's usual topic is the local costmap's, which only controller_server has. With no
      # footprint, the monitor checks nothing and does not say so.
      footprint_topic: global_costmap/published_footprint
      time_before_collision: $(var time_before_collision)
      simulation_time_step: 0.05
    observation_sources: [scan]
    scan:
      type: scan
      topic: $(var full_scan_topic)
