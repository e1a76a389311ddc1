<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="tiles" tilewidth="32" tileheight="32" tilecount="27" columns="9">
 <properties>
  <property name="marker" type="bool" value="true"/>
 </properties>
 <image source="tiles.png" width="288" height="96"/>
 <tile id="0">
  <properties>
   <property name="ground" value="grass"/>
  </properties>
 </tile>
 <tile id="1">
  <properties>
   <property name="ground" value="forest"/>
  </properties>
 </tile>
 <tile id="2">
  <properties>
   <property name="ground" value="road"/>
  </properties>
 </tile>
 <tile id="3">
  <properties>
   <property name="ground" value="sand"/>
  </properties>
 </tile>
 <tile id="4">
  <properties>
   <property name="ground" value="paving"/>
  </properties>
 </tile>
 <tile id="5">
  <properties>
   <property name="ground" value="dirt"/>
  </properties>
 </tile>
 <tile id="6">
  <properties>
   <property name="ground" value="field"/>
  </properties>
 </tile>
 <tile id="7">
  <properties>
   <property name="ground" value="boards"/>
  </properties>
 </tile>
 <tile id="8">
  <properties>
   <property name="ground" value="water"/>
   <property name="water" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="9">
  <properties>
   <property name="ground" value="shallows"/>
   <property name="water" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="10">
  <properties>
   <property name="ground" value="bridge"/>
  </properties>
 </tile>
 <tile id="11">
  <properties>
   <property name="ground" value="snow"/>
  </properties>
 </tile>
 <tile id="12">
  <properties>
   <property name="ground" value="boards"/>
   <property name="roof" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="13">
  <properties>
   <property name="feature" value="tree"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="14">
  <properties>
   <property name="feature" value="pine"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="15">
  <properties>
   <property name="feature" value="bush"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="16">
  <properties>
   <property name="feature" value="rock"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="17">
  <properties>
   <property name="feature" value="cliff"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="18">
  <properties>
   <property name="feature" value="wall"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="19">
  <properties>
   <property name="feature" value="fence"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="20">
  <properties>
   <property name="feature" value="well"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="21">
  <properties>
   <property name="feature" value="sign"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="22">
  <properties>
   <property name="feature" value="torch"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="23">
  <properties>
   <property name="feature" value="furniture"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="24">
  <properties>
   <property name="feature" value="grave"/>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="25">
  <properties>
   <property name="feature" value="flowers"/>
  </properties>
 </tile>
 <tile id="26">
  <properties>
   <property name="solid" type="bool" value="true"/>
  </properties>
 </tile>
</tileset>
