; A per-user installer, which needs no administrator. package.py defines VERSION, BUNDLE, ICONS
; and OUTPUT. With /S it installs, or uninstalls, silently.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetCompressorDictSize 32 ; enough to see that the two programs are nearly the same

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh
!include WinMessages.nsh

!define APP_ID "Brimful.Brimful" ; the app gives itself the same AppUserModelID
!define SHORTCUT "$SMPROGRAMS\Brimful.lnk"
!define IDENTITY_KEY "Software\Classes\AppUserModelId\${APP_ID}"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Brimful"
!define TRAY_WAS_RUNNING 10 ; the status of `--upkeep stop`

Name "Brimful"
BrandingText "Brimful ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Brimful"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"

VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "Brimful"
VIAddVersionKey "FileDescription" "Brimful installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" "MIT licence"

!define MUI_ICON "${ICONS}/brimful.ico"
!define MUI_UNICON "${ICONS}/brimful.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${ICONS}/panel.bmp"
!define MUI_WELCOMEPAGE_TEXT "Brimful sits in the tray and shows how close each Claude Code or \
  Codex session is to auto-compact.$\n$\nIt installs for you alone, and adds the brimful command to \
  your PATH. Nothing it reads leaves this computer."
!define MUI_FINISHPAGE_TEXT "Brimful's pie appears beside the clock. If Windows hides it behind \
  the ^ arrow, drag it onto the taskbar."
!define MUI_FINISHPAGE_RUN "$INSTDIR\brimful-tray.exe"
!define MUI_FINISHPAGE_RUN_TEXT "Start Brimful"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Brimful, its start at login, and its status line \
  and hooks in Claude Code and Codex. Your cost history and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; Runs the installed command with no console, and leaves its status in $0.
!macro Brimful arguments
  nsExec::ExecToLog /TIMEOUT=60000 '"$INSTDIR\brimful.exe" ${arguments}'
  Pop $0
!macroend

!macro ChangePath task
  !insertmacro Brimful "--upkeep ${task}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

; Claude Code may start a status line at any moment, which locks these files until it ends.
!macro RemovePrograms
  ${For} $1 1 40
    ClearErrors
    Delete "$INSTDIR\brimful.exe"
    Delete "$INSTDIR\brimful-tray.exe"
    ${IfNot} ${Errors}
      RMDir /r "$INSTDIR\_internal"
      ${IfNotThen} ${FileExists} "$INSTDIR\_internal\*.*" ${|} ${ExitFor} ${|}
    ${EndIf}
    Sleep 250
  ${Next}
!macroend

; Gives the shortcut the app's ID, so that Windows takes a pinned shortcut, the window and the
; notifications for one app. CreateShortcut has no option for it.
Function IdentifyShortcut
  !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IPersistFile} r0 ""
  ${IfThen} $0 P= 0 ${|} Return ${|}
  ${IPersistFile::Load} $0 '("${SHORTCUT}", 2).r4' ; to read and write
  ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}", .r1)'
  ${If} $1 P<> 0
    System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r2'
    System::Call 'shlwapi::SHStrDupW(w "${APP_ID}", *p.r5)'
    System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_LPWSTR},,p r5)p.r3'
    ${IPropertyStore::SetValue} $1 '($2, $3)'
    ${IPropertyStore::Commit} $1 ""
    ${If} $4 = 0 ; a shortcut that did not load is not saved over
      ${IPersistFile::Save} $0 '("${SHORTCUT}", 1)'
    ${EndIf}
    System::Call 'ole32::PropVariantClear(p r3)'
    System::Free $2
    System::Free $3
    ${IUnknown::Release} $1 ""
  ${EndIf}
  ${IUnknown::Release} $0 ""
FunctionEnd

Var Stopped

Section
  ${If} ${FileExists} "$INSTDIR\brimful.exe"
    !insertmacro Brimful "--upkeep stop"
    StrCpy $Stopped $0
    !insertmacro RemovePrograms
  ${EndIf}

  ; The programs come last, so that nothing starts on half of its libraries.
  SetOutPath "$INSTDIR\_internal"
  File /r "${BUNDLE}/_internal/*"
  SetOutPath "$INSTDIR"
  File "${ICONS}/brimful.ico" "${BUNDLE}/*.txt" "${BUNDLE}/*.exe"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "${SHORTCUT}" "$INSTDIR\brimful-tray.exe"
  Call IdentifyShortcut
  !insertmacro ChangePath add-to-path

  ; The name and icon on notifications.
  WriteRegStr HKCU "${IDENTITY_KEY}" "DisplayName" "Brimful"
  WriteRegStr HKCU "${IDENTITY_KEY}" "IconUri" "$INSTDIR\brimful.ico"

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Brimful"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\brimful.ico"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "Publisher" "The Brimful authors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" $0

  ${If} $Stopped == ${TRAY_WAS_RUNNING}
    Exec '"$INSTDIR\brimful-tray.exe" --background'
  ${EndIf}
SectionEnd

Section Uninstall
  !insertmacro Brimful "--upkeep stop"
  !insertmacro Brimful "uninstall --yes --everything"
  !insertmacro ChangePath remove-from-path
  !insertmacro RemovePrograms

  ; Only what was installed: the folder may have been chosen with /D, and hold other files.
  Delete "$INSTDIR\brimful.ico"
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\THIRD-PARTY-LICENCES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${IDENTITY_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
